import type { ServerFrame } from '../../src/node/visualizer/frames.js';
import type { Workspace } from '../model/workspace.js';
import { openRecording } from './files.js';

/** Follows the server that served this page. */
export function connect(workspace: Workspace): void {
  const socket = new WebSocket(`ws://${location.host}/watch${location.search}`);
  socket.addEventListener('close', () => {
    workspace.trace([]);
    workspace.update({
      send: undefined,
      notice: 'The server has stopped. Its runs can be replayed and saved until you leave this page.',
    });
  });
  socket.addEventListener('message', ({ data }) => {
    const frame = JSON.parse(data as string) as ServerFrame;
    if (frame.type === 'events') workspace.add(frame.events);
    else if (frame.type === 'recording') openRecording(workspace, frame.name, () => frame.text);
    else if (frame.type === 'origins') workspace.trace(frame.origins);
    else if (frame.type === 'notice') workspace.update({ notice: frame.text });
    else
      workspace.update({
        hostedInspectorUrl: frame.hostedInspectorUrl,
        send: (command) => socket.send(JSON.stringify(command)),
      });
  });
}
