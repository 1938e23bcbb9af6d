export { type ChatHandlerOptions, chatHandler, type FindThread } from './chat/chat-handler.js';
export type { ChatData, ChatMessage } from './chat/data.js';
export { chatMessages } from './chat/messages.js';
export { fromLanguageModel, type LanguageModelOptions } from './from-language-model.js';
export { fromTools } from './from-tools.js';
