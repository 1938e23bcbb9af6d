import { Component, createRef, type MouseEvent, type ReactNode } from 'react';

/** About as long as a person takes to notice a change and hold a click back. */
const SETTLING_MS = 600;
/** A smaller shift leaves the same button under the pointer. */
const SLACK_PX = 4;
const COMMITTING = 'button[data-commits]';

type Places = Map<Element, DOMRect>;

/**
 * Keeps a click that was meant for one thing from reaching another. Inside it, a button marked `data-commits` takes no
 * click for a moment after it has appeared, moved or been pressed. It is a class, since no hook runs before a commit.
 */
export class Steady extends Component<{ children: ReactNode }> {
  readonly #root = createRef<HTMLDivElement>();
  readonly #timers = new WeakMap<Element, ReturnType<typeof setTimeout>>();

  override componentDidMount(): void {
    this.#holdMoved(new Map());
  }

  override getSnapshotBeforeUpdate(): Places {
    return this.#places();
  }

  override componentDidUpdate(_props: unknown, _state: unknown, before: Places): void {
    this.#holdMoved(before);
  }

  override render(): ReactNode {
    return (
      <div className="contents" ref={this.#root} onClickCapture={this.#onClick}>
        {this.props.children}
      </div>
    );
  }

  readonly #onClick = (click: MouseEvent): void => {
    const button = (click.target as Element).closest(COMMITTING);
    if (!button) return;
    // A double click may be set to be slower than the wait.
    if (button.ariaDisabled === 'true' || click.detail > 1) click.stopPropagation();
    this.#hold(button);
  };

  #places(): Places {
    const buttons = [...(this.#root.current?.querySelectorAll(COMMITTING) ?? [])];
    return new Map(buttons.map((button) => [button, button.getBoundingClientRect()]));
  }

  #holdMoved(before: Places): void {
    for (const [button, { x, y }] of this.#places()) {
      const was = before.get(button);
      if (!was || Math.hypot(x - was.x, y - was.y) > SLACK_PX) this.#hold(button);
    }
  }

  #hold(button: Element): void {
    button.ariaDisabled = 'true';
    clearTimeout(this.#timers.get(button));
    const release = (): void => void (button.ariaDisabled = null);
    this.#timers.set(button, setTimeout(release, SETTLING_MS));
  }
}
