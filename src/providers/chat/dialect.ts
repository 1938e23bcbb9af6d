/** What a server demands of a history, beyond the shape that all of them take. */
export interface Dialect {
  /** The call ids that it takes. Such a server is strict about tool names too. */
  ids?: RegExp;
  /** It refuses any field of a message but these and the standard ones. */
  onlyFields?: readonly string[];
  /** It refuses any type of part but these outside a user's message, and fields that it does not know in them. */
  onlyParts?: readonly string[];
  /** The user and the assistant must take turns, the user first, after at most one system message. */
  alternates?: boolean;
  /** It refuses an assistant message without `reasoning_content`. */
  needsReasoning?: boolean;
  /** It refuses a reply whose first call is not signed. */
  needsSignature?: boolean;
  /** It has no `developer` role. */
  lacksDeveloper?: boolean;
}

/** A demand of a model's chat template goes with the model's name, and a demand of a service with its host. */
const RULES: readonly { model?: RegExp; host?: RegExp; dialect: Dialect }[] = [
  { model: /(^|[/:])(gpt-\d|chatgpt-|o\d)/i, host: /(^|\.)openai(\.azure)?\.com$/, dialect: { ids: /^.{1,40}$/ } },
  { host: /(^|\.)openai(\.azure)?\.com$/, dialect: { onlyParts: ['text'] } },
  { model: /claude/i, dialect: { ids: /^[\w-]{1,64}$/ } },
  {
    model: /(mi[sx]|minis|magis|codes|devs|pix|vox)tral/i,
    host: /(^|\.)mistral\.ai$/,
    dialect: {
      ids: /^[a-zA-Z0-9]{9}$/,
      onlyFields: ['prefix'],
      onlyParts: ['text', 'thinking', 'reference', 'image_url'],
      alternates: true,
      lacksDeveloper: true,
    },
  },
  { model: /gemma/i, dialect: { alternates: true, lacksDeveloper: true } },
  { host: /(^|\.)(groq\.com|cerebras\.ai)$/, dialect: { onlyFields: ['name', 'reasoning'], onlyParts: ['text'] } },
  {
    host: /(^|\.)(deepseek\.com|moonshot\.(ai|cn)|kimi\.com)$/,
    dialect: { needsReasoning: true, lacksDeveloper: true },
  },
];

const SIGNING_MODELS = /gemini-(?![12]\.)/i;

export function dialectOf(model: string, host: string): Dialect {
  const matching = RULES.filter((rule) => rule.model?.test(model) || rule.host?.test(host));
  const needsSignature = SIGNING_MODELS.test(model) && host.endsWith('.googleapis.com');
  return Object.assign({ needsSignature }, ...matching.map((rule) => rule.dialect)) as Dialect;
}
