import { Component, type ReactNode } from 'react';
import { messageOf } from '../../src/internal/fault.js';

/** Keeps a run whose data makes no sense from taking the whole page down. */
export class Contained extends Component<{ children: ReactNode }, { fault?: string }> {
  override state: { fault?: string } = {};

  static getDerivedStateFromError(error: unknown): { fault: string } {
    return { fault: messageOf(error) };
  }

  override render(): ReactNode {
    return this.state.fault ? (
      <main className="empty" role="alert">
        This run cannot be shown: {this.state.fault}
      </main>
    ) : (
      this.props.children
    );
  }
}
