export { fromLanguageModel, type LanguageModelOptions } from './from-language-model.js';
export { fromTools } from './from-tools.js';
