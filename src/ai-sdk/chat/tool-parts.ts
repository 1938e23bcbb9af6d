import type { PendingRequest } from '../../domain/pending.js';
import { isRecord, tryParse } from '../../internal/json.js';
import type { ThreadEvent } from '../../threads/events.js';
import { type Chunk, type ClientVersion, data } from './chunks.js';

type EventOf<Type> = Extract<ThreadEvent, { type: Type }>;

interface Part {
  toolCallId: string;
  toolName: string;
  input: unknown;
  /** Its latest request, and the answer if there is one. */
  approval?: { id: string; ok?: boolean };
  /** It stands for a request alone, so the answer is its result. */
  isStandIn?: boolean;
}

/** The tool parts of one reply that have no result yet. `useChat` fails on a chunk for a part that it lacks. */
export class ToolParts {
  readonly #version: ClientVersion;
  readonly #open = new Map<string, Part>();
  /** A step of requests has followed the step of the calls. */
  #hasLeftStep = false;

  constructor(version: ClientVersion) {
    this.#version = version;
  }

  call({ id, name, args }: PendingRequest['call'], isStandIn = false): Chunk[] {
    const part = { toolCallId: id, toolName: name, input: args };
    this.#open.set(id, { ...part, isStandIn });
    return [{ type: 'tool-input-available', ...part }];
  }

  result({ id: toolCallId, output, isError }: Pick<EventOf<'toolResult'>, 'id' | 'output' | 'isError'>): Chunk[] {
    const part = this.#open.get(toolCallId);
    if (!part) return [];
    this.#open.delete(toolCallId);
    const { approval } = part;
    if (isError && approval && !approval.ok) {
      return [...this.#response(approval, false, output), { type: 'tool-output-denied', toolCallId }];
    }
    if (isError) return [{ type: 'tool-output-error', toolCallId, errorText: output }];
    // A page expects the object that its tool returned.
    const value = tryParse(output);
    return [
      { type: 'tool-output-available', toolCallId, output: isRecord(value) || Array.isArray(value) ? value : output },
    ];
  }

  /** A denied part must have an approval, as after the AI SDK's own automatic denials. */
  denial({ id: toolCallId, guardrail, reason }: EventOf<'denial'>): Chunk[] {
    const part = this.#open.get(toolCallId);
    if (!part) return [];
    part.approval = { id: `${toolCallId}.denial` };
    const automatic = this.#version === 7 && { isAutomatic: true };
    return [
      { type: 'tool-approval-request', toolCallId, approvalId: part.approval.id, ...automatic },
      ...this.result({ id: toolCallId, output: reason, isError: true }),
      data('denial', { toolCallId, guardrail, reason }),
    ];
  }

  /**
   * `useChat` sends answers only once each part of the last step has an answer or a result. So if a request is not a
   * call's own, or another call waits behind it, the requests get parts of their own, in a new step.
   */
  requests(all: readonly PendingRequest[], newStep: () => Chunk[]): Chunk[] {
    const parts = [...this.#open.values()];
    const fresh = all.filter(({ id }) => !parts.some(({ approval }) => approval?.id === id));
    if (fresh.length === 0) return [];
    const own = fresh.filter(({ agent, call }) => agent === undefined && this.#open.has(call.id));
    const isAsked = ({ toolCallId, approval }: Part): boolean =>
      approval !== undefined || own.some(({ call }) => call.id === toolCallId);
    const fitsStep = own.length === fresh.length && parts.every(isAsked) && !this.#hasLeftStep;
    this.#hasLeftStep = !fitsStep;
    const ask = (request: PendingRequest): Chunk[] => {
      const toolCallId = fitsStep ? request.call.id : request.id;
      // The arguments are those that would run, which validation or a hook may have changed.
      const shown = this.call({ ...request.call, id: toolCallId }, !fitsStep);
      (this.#open.get(toolCallId) as Part).approval = { id: request.id };
      const asking: Chunk = { type: 'tool-approval-request', toolCallId, approvalId: request.id };
      return [...shown, data('request', request, request.id), asking];
    };
    return [...(fitsStep ? [] : newStep()), ...fresh.flatMap(ask)];
  }

  /** The model has replied again, so its calls are in the last step. */
  nextReply(): void {
    this.#hasLeftStep = false;
  }

  answer({ id, ok }: EventOf<'answer'>): Chunk[] {
    const part = [...this.#open.values()].find(({ approval }) => approval?.id === id);
    if (!part?.approval) return [];
    const { toolCallId, toolName, input, approval, isStandIn } = part;
    const chunks = ok ? this.#response(approval, ok) : [];
    approval.ok = ok;
    if (isStandIn) return [...chunks, ...this.result({ id: toolCallId, output: ok ? 'Approved.' : '', isError: !ok })];
    // Version 6 has no chunk for an answer, and would go on asking while the tool runs.
    return ok && this.#version === 6 ? [{ type: 'tool-input-available', toolCallId, toolName, input }] : chunks;
  }

  /** Settles the parts that no result will come for. */
  close(): Chunk[] {
    const output = 'The reply ended before this had a result.';
    return [...this.#open.keys()].flatMap((id) => this.result({ id, output, isError: true }));
  }

  #response({ id }: { id: string }, approved: boolean, reason?: string): Chunk[] {
    if (this.#version === 6) return [];
    return [{ type: 'tool-approval-response', approvalId: id, approved, reason: reason || undefined }];
  }
}
