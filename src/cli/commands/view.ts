import { CUT_SHORT_NOTICE } from '../../inspect/recording.js';
import { type Command, command, integerOf } from '../command.js';
import { EXIT, UsageError } from '../exit.js';
import { untilInterrupted } from '../terminal/interrupts.js';

export const view: Command = command(
  {
    name: 'view',
    operand: '[FILE]',
    summary: 'Open the visualizer, with a recording if one is given',
    flags: {
      port: { value: 'N', help: 'The port on 127.0.0.1; a free one by default' },
      html: { help: 'Print the recording as one HTML page, and serve nothing' },
    },
    notes: 'It prints its address and serves until Ctrl-C. BROWSER=none opens no browser.',
    example: 'loopchart view run.jsonl',
  },
  async (file, values, { screen, signal }) => {
    const port = integerOf('port', values.port, 0, 65_535);
    const { readRecordingFile, serveVisualizer } = await import('../watching.js');
    const recording = file === undefined ? undefined : readRecordingFile(file);
    if (recording?.isCutShort) screen.say(CUT_SHORT_NOTICE);
    if (values.html) {
      if (recording === undefined) throw new UsageError('--html needs a recording: loopchart view run.jsonl --html');
      await screen.result((await import('../../node/visualizer/page.js')).recordingToHtml(recording.text));
      return EXIT.done;
    }
    const visualizer = await serveVisualizer({ replay: file, port });
    await screen.result(visualizer.url);
    if (file === undefined) screen.say(`Programs can send inspection events to ${visualizer.socketUrl}`);
    screen.say('Serving the visualizer until Ctrl-C.');
    await untilInterrupted(signal);
    await visualizer.close();
    return EXIT.done;
  },
);
