import { toFault } from '../../internal/fault.js';
import { locate } from './paths.js';

// Shared by all workspaces, since two of them may hold the same file.
const queues = new Map<string, Promise<unknown>>();

const FAULTS: Record<string, string> = {
  ENOENT: 'does not exist. Find the right path with glob.',
  ENOTDIR: 'has a file where a folder should be. Check the path.',
  EACCES: 'is protected: permission denied. Check the mode of the file and of its folder.',
  ENAMETOOLONG: 'is too long a name. Use a shorter one.',
};

/**
 * Runs a task on the real location of a path inside `root`. Tasks on one file run one at a time, in the order asked
 * for: tools run in parallel, and two edits that both read before either wrote would lose one.
 */
export async function withFile<T>(root: string, path: string, task: (location: string) => Promise<T>): Promise<T> {
  const location = locate(root, path);
  const run = (): Promise<T> => task(location);
  const turn = (queues.get(location) ?? Promise.resolve()).then(run, run);
  queues.set(location, turn);
  try {
    return await turn;
  } catch (error) {
    const fault = FAULTS[toFault(error).code ?? ''];
    throw fault ? new Error(`"${path}" ${fault}`, { cause: error }) : error;
  } finally {
    if (queues.get(location) === turn) queues.delete(location);
  }
}
