import { describe, it } from 'vitest';

/** What some tests need besides Node. `.ci/with-services` provides each, and sets its variable to a URL or a path. */
const services = {
  'llama-server': 'LOOPCHART_LLAMA_URL',
  'a small llama-server': 'LOOPCHART_SMALL_LLAMA_URL',
  temporal: 'LOOPCHART_TEMPORAL_ADDRESS',
  postgres: 'LOOPCHART_POSTGRES_URL',
  chromium: 'LOOPCHART_CHROMIUM',
  firefox: 'LOOPCHART_FIREFOX',
};

/**
 * A suite that needs a service, and is given its address.
 * Without the service the suite is reported as left out, except in CI, where it fails.
 */
export function describeWith(service: keyof typeof services, title: string, suite: (address: string) => void): void {
  const variable = services[service];
  const address = process.env[variable];
  if (address) {
    describe(title, () => suite(address));
    return;
  }
  it(title, ({ skip }) => {
    const advice = `These tests need ${service}, and ${variable} is not set. To run them: npm run test:all`;
    if (process.env.CI === 'true') throw new Error(advice);
    skip(advice);
  });
}
