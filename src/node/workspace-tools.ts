import { shape } from '../internal/check.js';
import type { Tool } from '../tools/define-tool.js';
import { aPath } from './checks.js';
import { bashTool } from './tools/bash.js';
import { editTool } from './tools/edit.js';
import { globTool } from './tools/glob.js';
import { grepTool } from './tools/grep.js';
import { readTool } from './tools/read.js';
import { writeTool } from './tools/write.js';
import { isFolder, realLocation } from './workspace/paths.js';

/** Options of {@link workspaceTools}. */
export interface WorkspaceToolsOptions {
  /** An existing folder. The file tools stay inside it, and `bash` starts in it. */
  root: string;
}

/**
 * The tools `read`, `write`, `edit`, `glob`, `grep` and `bash`, for work in one folder.
 *
 * The file tools stay inside `root`. **`bash` is no sandbox**: a command can do whatever this process can.
 *
 * @example
 * const toolkit = await createToolkit({ extraTools: workspaceTools({ root: './project' }) });
 */
export function workspaceTools(options: WorkspaceToolsOptions): Tool[] {
  shape({ root: aPath }, ['root'])(options, 'workspaceTools: options');
  if (!isFolder(options.root)) {
    throw new TypeError(
      `workspaceTools: options.root "${options.root}" is not a folder; create it, or correct the path.`,
    );
  }
  const root = realLocation(options.root);
  return [readTool, writeTool, editTool, globTool, grepTool, bashTool].map((toolFor) => toolFor(root));
}
