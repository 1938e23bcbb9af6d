// npx tsx examples/use-chat/serve.ts
import { scriptedProvider } from './model.js';
import { startSite } from './site.js';

const { url } = await startSite(scriptedProvider());
console.log(`The model is scripted. Open ${url}`);
