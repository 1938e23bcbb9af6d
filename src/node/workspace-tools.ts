import { resolve } from 'node:path';
import { expecting, listOf, shape } from '../internal/check.js';
import type { Tool } from '../tools/define-tool.js';
import { aPath, isFilled } from './checks.js';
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
  /** Files or folders that `glob` and `grep` pass over, such as the run's own recording. Absolute, or relative to `root`. */
  skip?: readonly string[];
}

const someOptions = shape({ root: aPath, skip: listOf(expecting('a path', isFilled)) }, ['root']);

/**
 * The tools `read`, `write`, `edit`, `glob`, `grep` and `bash`, for work in one folder.
 *
 * The file tools stay inside `root`. **`bash` is no sandbox**: a command can do whatever this process can.
 *
 * @example
 * const toolkit = await createToolkit({ extraTools: workspaceTools({ root: './project' }) });
 */
export function workspaceTools(options: WorkspaceToolsOptions): Tool[] {
  someOptions(options, 'workspaceTools: options');
  if (!isFolder(options.root)) {
    throw new TypeError(
      `workspaceTools: options.root "${options.root}" is not a folder; create it, or correct the path.`,
    );
  }
  const root = realLocation(options.root);
  const area = { root, skip: new Set(options.skip?.map((path) => realLocation(resolve(root, path)))) };
  return [readTool(root), writeTool(root), editTool(root), globTool(area), grepTool(area), bashTool(root)];
}
