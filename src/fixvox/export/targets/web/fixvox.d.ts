/** Times are seconds from the start of the stream. Confidences run from 0 to 1. */
export interface Word {
  text: string;
  start: number;
  end: number;
  confidence: number;
}

/** One filling of a slot. One that the intent fixes has no text, and the sentence's times. */
export interface Entity extends Word {
  name: string;
  /** What its list gives; a number; the text itself; or null for a wildcard. */
  value: unknown;
}

/** One utterance. Rejected speech has no words, and its nearest match in `best`. */
export interface Result {
  text: string;
  words: Word[];
  /** The name of the grammar's public rule, or of the intent. */
  intent: string | null;
  entities: Entity[];
  /** The wake phrase that came before. */
  wake: Word | null;
  confidence: number;
  /** The path's cost; lower is better. */
  score: number;
  /** The words that each tag of the grammar matched. */
  slots: Record<string, string>;
  rejected: boolean;
  best: Result | null;
}

/** Mono. Floats are in -1..1, and are clipped to that. */
export type Samples = Int16Array | Float32Array;

export interface Options {
  /** One of `Recognizer.tasks`; by default the first. */
  task?: string;
  /** The least confidence to accept; by default the exported one. */
  threshold?: number;
}

export interface StreamOptions extends Options {
  /** By default the model's. At that rate, results are Python's, bit for bit. */
  sampleRate?: number;
}

export interface ListenOptions extends Options {
  onResult(result: Result): void;
  /** Gets the best guess so far, about ten times a second. */
  onPartial?(result: Result): void;
  /** Called when listening ends: after `stop`, or because the microphone went away. */
  onEnd?(): void;
}

export interface Stream {
  /** Returns the utterances that ended in these samples. */
  feed(samples: Samples): Result[];
  /** The best guess at the utterance under way. */
  readonly partial: Result;
  /** Whether it waits for a command, and not for a wake phrase. */
  readonly awake: boolean;
  /** Takes a command without a wake phrase, as after a button. */
  wake(): void;
  /** Drops the utterance under way, and goes on in another task. */
  selectTask(name: string): void;
  /** Returns the utterances that `feed` has not, and frees the stream's memory. */
  finish(): Result[];
}

export interface Listening {
  readonly stream: Stream;
  /** Releases the microphone, after a last result if speech was under way. */
  stop(): void;
}

export class Recognizer {
  private constructor();
  /** Takes an exported module's URL or its bytes; by default fixvox_model.wasm beside this file. */
  static load(module?: string | URL | ArrayBuffer | ArrayBufferView): Promise<Recognizer>;
  readonly sampleRate: number;
  /** A lone task's name is empty. */
  readonly tasks: string[];
  /** Any number may be open at once. */
  stream(options?: StreamOptions): Stream;
  /** Streams all the samples, and returns each utterance. */
  decode(samples: Samples, options?: StreamOptions): Result[];
  /** In a browser: any audio file that it can play, with its channels averaged. */
  decodeFile(file: Blob, options?: Options): Promise<Result[]>;
  /** In a browser, on https or localhost: asks for the microphone. */
  listen(options: ListenOptions): Promise<Listening>;
}
