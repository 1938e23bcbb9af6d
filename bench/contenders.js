/** By the name of its file in contenders/. */
export const CONTENDERS = {
  loopchart: { label: 'loopchart', isOurs: true },
  'loopchart-fetch': { label: 'loopchart, fetch', isOurs: true },
  hand: { label: 'By hand' },
  'ai-sdk': { label: 'AI SDK', isFramework: true },
  'openai-agents': { label: 'OpenAI Agents', isFramework: true },
  langchain: { label: 'LangChain', isFramework: true },
  pi: { label: 'pi', isFramework: true, alwaysStreams: true },
};
