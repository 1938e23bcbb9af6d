import { show } from './show.js';
import { support } from './support.js';

show(await support.run('Order A-17 arrived broken. Please refund it.', { model: 'gpt-4o' }));
