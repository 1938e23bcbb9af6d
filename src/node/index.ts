export { type CommandPassesOptions, commandPasses } from './command-passes.js';
export { recordingToHtml } from './visualizer/page.js';
export { type CaptureOptions, type Recorder, type RecordOptions, recordTo } from './visualizer/recorder.js';
export { startVisualizer, type Visualizer, type VisualizerOptions } from './visualizer/start-visualizer.js';
export { type WorkspaceToolsOptions, workspaceTools } from './workspace-tools.js';
