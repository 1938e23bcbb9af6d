import { createRoot } from 'react-dom/client';
import { App } from './app.js';
import { Workspace } from './model/workspace.js';
import { openRecording } from './sources/files.js';
import { connect } from './sources/server.js';
import './styles/base.css';
import './styles/chart.css';
import './styles/files.css';
import './styles/panels.css';
import './styles/standing.css';

// Taken before anything is drawn, for the export.
const page = `<!doctype html>\n${document.documentElement.outerHTML}`;
const embedded = document.getElementById('recording')?.textContent;

const workspace = new Workspace();
if (embedded) openRecording(workspace, 'the recording', () => JSON.parse(embedded) as string);
else if (location.protocol === 'http:') connect(workspace);

createRoot(document.getElementById('app') as HTMLElement).render(<App workspace={workspace} page={page} />);
