import type { ReactElement } from 'react';
import type { Workspace } from '../model/workspace.js';

export function Loading({ name, share }: NonNullable<Workspace['loading']>): ReactElement {
  return (
    <main className="empty loading">
      <h2 id="loading">Opening {name}</h2>
      <progress aria-labelledby="loading" value={share} />
      <p>{Math.floor(share * 100)}%</p>
    </main>
  );
}
