import type { KeyboardEvent, ReactElement } from 'react';

interface Props {
  text: string;
  change: (text: string) => void;
  /** Absent once the run takes no message. */
  steer?: (prompt: string) => void;
  /** Messages that the run has, and the model has yet to read. */
  unread: number;
  isAsking: boolean;
}

/** The field for a message to a run that is under way. Text in it stays after the run has ended. */
export function Steering({ text, change, steer, unread, isAsking }: Props): ReactElement | undefined {
  if (!steer && text === '') return undefined;
  const canSend = steer !== undefined && text.trim() !== '';
  const send = (): void => {
    if (!canSend) return;
    steer(text);
    change('');
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    send();
  };

  return (
    <div className="steering">
      <div className="actions">
        <textarea
          aria-label="Message to the run"
          placeholder="Steer the run with a message"
          rows={1}
          value={text}
          onChange={({ target }) => change(target.value)}
          onKeyDown={onKeyDown}
        />
        <button type="button" data-commits disabled={!canSend} onClick={send}>
          Send
        </button>
      </div>
      {!steer && <small>The run is no longer under way, so this message was not sent.</small>}
      {canSend && isAsking && <small>A message withdraws the open requests, and their calls do not run.</small>}
      {steer && unread > 0 && (
        <small>The model has yet to read {unread > 1 ? `${unread} messages` : 'a message'}.</small>
      )}
    </div>
  );
}
