import type { ReactElement } from 'react';

export interface Search {
  query: string;
  /** One of the list's filters, by its name. The first applies until one is chosen. */
  filter?: string;
}

interface Props {
  /** What the list holds, in the plural. */
  of: string;
  filters: string[];
  search: Search;
  found: number;
  onChange: (search: Search) => void;
}

export function Finder({ of, filters, search, found, onChange }: Props): ReactElement {
  return (
    <div className="finder" role="search">
      <input
        type="search"
        aria-label={`Search ${of}`}
        placeholder={`Search ${of}`}
        value={search.query}
        onChange={({ target }) => onChange({ ...search, query: target.value })}
      />
      {isNarrowed(search) && <output>{found.toLocaleString('en')} found</output>}
      <select
        aria-label={`Filter ${of}`}
        value={search.filter ?? filters[0]}
        onChange={({ target }) => onChange({ ...search, filter: target.selectedIndex > 0 ? target.value : undefined })}
      >
        {filters.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </div>
  );
}

export function isNarrowed({ query, filter }: Search): boolean {
  return query.trim() !== '' || filter !== undefined;
}
