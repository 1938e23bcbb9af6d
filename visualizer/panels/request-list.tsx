import { Component, createRef, type ReactNode } from 'react';
import { isShortcut } from './shortcut.js';

const FOCUS_KEY = 'a';

/**
 * Holds the cards of requests, and the keyboard's place among them. The focus goes to a card and never to its button,
 * so a key that is held or pressed twice answers nothing more. It is a class, since no hook runs before a commit.
 */
export class RequestList extends Component<{ children: ReactNode }> {
  readonly #list = createRef<HTMLDivElement>();

  override componentDidMount(): void {
    addEventListener('keydown', this.#onKey);
  }

  override componentWillUnmount(): void {
    removeEventListener('keydown', this.#onKey);
  }

  /** The card that has the focus and those after it, or none if the list itself has it. */
  override getSnapshotBeforeUpdate(): HTMLElement[] | null {
    if (!this.#list.current?.contains(document.activeElement)) return null;
    const cards = this.#cards();
    const focused = cards.findIndex((card) => card.contains(document.activeElement));
    return focused === -1 ? [] : cards.slice(focused);
  }

  override componentDidUpdate(_props: unknown, _state: unknown, candidates: HTMLElement[] | null): void {
    const list = this.#list.current;
    if (!candidates || (document.activeElement !== document.body && document.activeElement !== list)) return;
    (candidates.find((card) => card.isConnected) ?? this.#cards()[0] ?? list)?.focus();
  }

  override render(): ReactNode {
    return (
      <div className="requests" ref={this.#list} tabIndex={-1}>
        {this.props.children}
      </div>
    );
  }

  readonly #onKey = (event: KeyboardEvent): void => {
    if (event.key.toLowerCase() === FOCUS_KEY && isShortcut(event)) this.#cards()[0]?.focus();
  };

  #cards(): HTMLElement[] {
    return [...(this.#list.current?.querySelectorAll<HTMLElement>('.request') ?? [])];
  }
}
