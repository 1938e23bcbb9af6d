import { createRoot } from 'react-dom/client';
import { Chat } from './chat.js';

// The chat's id is in the address, so a reload comes back to the same conversation.
location.hash ||= crypto.randomUUID();
const id = location.hash.slice(1);

const response = await fetch(`/api/chat/${encodeURIComponent(id)}/messages`);
createRoot(document.getElementById('root') as HTMLElement).render(
  response.ok ? <Chat id={id} stored={await response.json()} /> : <p role="alert">{await response.text()}</p>,
);
