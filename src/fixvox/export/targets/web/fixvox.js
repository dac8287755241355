/* Speech recognition in a browser or in Node. fixvox.d.ts describes the calls. */
const BLOCK = 4096; // samples to a call into the module
const PAGE = 65536;
const SILENCE = { words: [], fillings: [], intent: null, wake: null, score: 0, confidence: 0 };

export class Recognizer {
  #core;

  static async load(module = new URL("fixvox_model.wasm", import.meta.url)) {
    const named = typeof module === "string" || module instanceof URL;
    const compiled = await WebAssembly.compile(named ? await download(module) : module);
    const [image] = WebAssembly.Module.customSections(compiled, "image");
    if (!image) throw new Error("this module was not written by fixvox export");
    const core = new Core();
    core.start(await WebAssembly.instantiate(compiled, { reader: core.reader }), image);
    return new Recognizer(core);
  }

  constructor(core) {
    this.#core = core;
    this.sampleRate = core.sampleRate;
    this.tasks = [...core.tasks];
  }

  stream(options = {}) {
    return new Stream(this.#core, options);
  }

  decode(samples, options) {
    checkSamples(samples);
    const stream = this.stream(options);
    return [...stream.feed(samples), ...stream.finish()];
  }

  async decodeFile(file, options) {
    const context = new OfflineAudioContext(1, 1, this.sampleRate);
    const audio = await context.decodeAudioData(await file.arrayBuffer());
    const stream = this.stream({ ...options, sampleRate: audio.sampleRate });
    const results = [];
    for (let at = 0, rested = performance.now(); at < audio.length; at += BLOCK) {
      const mono = new Float32Array(Math.min(BLOCK, audio.length - at));
      for (let channel = 0; channel < audio.numberOfChannels; channel++) {
        const samples = audio.getChannelData(channel);
        for (let i = 0; i < mono.length; i++) mono[i] += samples[at + i] / audio.numberOfChannels;
      }
      results.push(...stream.feed(mono));
      if (performance.now() - rested > 100) {
        await new Promise((resume) => setTimeout(resume)); // lets the page answer
        rested = performance.now();
      }
    }
    return [...results, ...stream.finish()];
  }

  async listen({ onResult, onPartial, onEnd, ...options }) {
    if (!navigator.mediaDevices) throw new Error("a microphone needs https or localhost");
    const context = new AudioContext(); // at the device's rate: Firefox takes no other
    let stream, microphone, stopped = false;
    const stop = () => {
      if (stopped) return;
      stopped = true;
      microphone?.getTracks().forEach((track) => track.stop());
      context.close();
      stream?.finish().forEach((result) => onResult(result));
      onEnd?.();
    };
    try {
      stream = this.stream({ ...options, sampleRate: context.sampleRate });
      // The core takes out noise itself, and was not trained on what a browser's filters leave.
      microphone = await navigator.mediaDevices.getUserMedia({
        audio: { noiseSuppression: false, autoGainControl: false, echoCancellation: false },
      });
      const tap = await tapOf(context);
      let shown = 0;
      tap.port.onmessage = ({ data }) => {
        if (stopped) return;
        stream.feed(data).forEach((result) => onResult(result));
        if (stopped || !onPartial || context.currentTime - shown < 0.1) return;
        shown = context.currentTime;
        onPartial(stream.partial);
      };
      microphone.getTracks()[0].onended = stop;
      context.createMediaStreamSource(microphone).connect(tap).connect(context.destination);
      context.resume();
    } catch (error) {
      stop();
      throw error;
    }
    return { stream, stop };
  }
}

async function download(address) {
  if (globalThis.process?.versions?.node && !/^https?:/.test(address)) {
    const files = "node:fs/promises"; // not a literal, which bundlers would follow
    return (await import(/* webpackIgnore: true */ /* @vite-ignore */ files)).readFile(address);
  }
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address}: HTTP status ${response.status}`);
  return response.arrayBuffer();
}

/* A silent node that posts its input, mixed to mono, 1024 samples at a time. */
async function tapOf(context) {
  const code = `registerProcessor("tap", class extends AudioWorkletProcessor {
    block = new Float32Array(1024);
    held = 0;
    process([[samples]]) {
      for (const sample of samples ?? []) {
        this.block[this.held++] = sample;
        if ((this.held %= this.block.length) === 0) this.port.postMessage(this.block);
      }
      return true;
    }
  })`;
  const address = URL.createObjectURL(new Blob([code], { type: "text/javascript" }));
  await context.audioWorklet.addModule(address).finally(() => URL.revokeObjectURL(address));
  return new AudioWorkletNode(context, "tap", { channelCount: 1, channelCountMode: "explicit" });
}

function checkSamples(samples) {
  if (!(samples instanceof Int16Array || samples instanceof Float32Array))
    throw new TypeError("samples are an Int16Array or a Float32Array");
}

/* The module's memory: the image, a block of samples, and an arena for each open stream. */
class Core {
  #spare = [];
  #top;
  #heard = []; // words, each with its number in the task's vocabulary
  #fillings = [];
  #numbers = { address: 0, room: 0 };
  #utf8 = new TextDecoder();
  onPart; // set by the stream that calls

  reader = {
    on_word: (number, text, start, end, confidence) =>
      this.#heard.push({ number, word: { text: this.#text(text), start, end, confidence } }),
    on_entity: (name, first, count, kind, text, number, decimals) => {
      const values = [ // by fv_value_kind
        () => undefined, // the words themselves
        () => number / 10 ** decimals,
        () => this.#text(text),
        () => JSON.parse(this.#text(text)),
        () => null,
      ];
      this.#fillings.push({ name: this.#text(name), first, count, given: values[kind]() });
    },
    on_result: (score, confidence, rejected, continues, woken) =>
      this.onPart({
        wake: woken ? this.#heard.pop().word : null,
        heard: this.#heard.splice(0),
        score, confidence, rejected, continues,
      }),
  };

  start({ exports }, image) {
    this.calls = exports;
    this.#top = exports.__heap_base.value;
    this.block = this.#take(2 * BLOCK);
    this.image = [this.#take(image.byteLength), image.byteLength];
    new Uint8Array(exports.memory.buffer).set(new Uint8Array(image), this.image[0]);
    this.arenaBytes = exports.size(...this.image);
    if (!this.arenaBytes) throw new Error("the module's image is damaged");
    const decoder = this.open();
    this.sampleRate = exports.sample_rate(decoder);
    this.tasks = [];
    for (let name; (name = exports.task_name(decoder, this.tasks.length)); )
      this.tasks.push(this.#text(name));
    this.close(decoder);
  }

  open() {
    if (this.#spare.length) return this.#spare.pop();
    return this.calls.open(this.#take(this.arenaBytes), this.arenaBytes, ...this.image);
  }

  close(decoder) {
    this.#spare.push(decoder);
  }

  /* Call it from onPart: after a command, a decoder goes back to its wake phrases' vocabulary. */
  sentence(decoder, heard) {
    if (heard.length > this.#numbers.room)
      this.#numbers = { address: this.#take(8 * heard.length), room: 2 * heard.length };
    const { address } = this.#numbers;
    new Uint32Array(this.calls.memory.buffer, address).set(heard.map(({ number }) => number));
    const intent = this.calls.meaning(decoder, address, heard.length);
    return {
      words: heard.map(({ word }) => word),
      fillings: this.#fillings.splice(0),
      intent: intent ? this.#text(intent) : null,
    };
  }

  #take(bytes) {
    const start = Math.ceil(this.#top / 64) * 64, { memory } = this.calls;
    memory.grow(Math.max(0, Math.ceil((start + bytes - memory.buffer.byteLength) / PAGE)));
    this.#top = start + bytes;
    return start;
  }

  #text(address) {
    const bytes = new Uint8Array(this.calls.memory.buffer, address);
    return this.#utf8.decode(bytes.subarray(0, bytes.indexOf(0)));
  }
}

class Stream {
  #core;
  #decoder;
  #threshold;
  #resampler;
  #ended = [];
  #earlier = []; // the start of an utterance that outgrew one of the core's results

  constructor(core, { sampleRate = core.sampleRate, task = core.tasks[0], threshold }) {
    if (!(Number.isInteger(sampleRate) && sampleRate >= 1000 && sampleRate <= 768000))
      throw new RangeError(`sampleRate is a whole number from 1000 to 768000, not ${sampleRate}`);
    if (threshold != null && !(threshold >= 0 && threshold <= 1))
      throw new RangeError(`threshold is from 0 to 1, not ${threshold}`);
    this.#core = core;
    this.#threshold = threshold;
    const number = this.#numberOf(task);
    if (sampleRate !== core.sampleRate) this.#resampler = new Resampler(sampleRate, core.sampleRate);
    this.#decoder = core.open();
    core.calls.select_task(this.#decoder, number);
    core.calls.reset(this.#decoder, sampleRate);
    this.#setThreshold();
  }

  feed(samples) {
    checkSamples(samples);
    this.#checkOpen();
    for (let at = 0; at < samples.length; at += 16 * BLOCK) {
      const some = samples.subarray(at, at + 16 * BLOCK);
      this.#hear(this.#resampler?.convert(some) ?? some);
    }
    return this.#ended.splice(0);
  }

  get partial() {
    let guess = resultOf(SILENCE);
    this.#core.onPart = (part) => (guess = this.#resultOf(part));
    if (this.#decoder) this.#core.calls.partial(this.#decoder);
    return guess;
  }

  get awake() {
    return Boolean(this.#decoder && this.#core.calls.is_awake(this.#decoder));
  }

  wake() {
    this.#checkOpen();
    this.#core.calls.wake(this.#decoder);
  }

  selectTask(name) {
    this.#checkOpen();
    this.#core.calls.select_task(this.#decoder, this.#numberOf(name));
    this.#setThreshold();
    this.#earlier = [];
  }

  finish() {
    if (!this.#decoder) return [];
    if (this.#resampler) this.#hear(this.#resampler.flush());
    this.#core.onPart = this.#take;
    this.#core.calls.finish(this.#decoder);
    this.#core.close(this.#decoder);
    this.#decoder = 0;
    return this.#ended.splice(0);
  }

  #hear(samples) {
    const { calls, block } = this.#core;
    this.#core.onPart = this.#take;
    for (let at = 0; at < samples.length; at += BLOCK) {
      const some = samples.subarray(at, at + BLOCK);
      const pcm = new Int16Array(calls.memory.buffer, block, BLOCK); // the memory may have grown
      if (some instanceof Int16Array) pcm.set(some);
      else
        for (let i = 0; i < some.length; i++)
          pcm[i] = Math.max(-32768, Math.min(32767, Math.round(some[i] * 32768)));
      calls.feed(this.#decoder, block, some.length);
    }
  }

  #take = (part) => {
    if (!part.continues && (this.#earlier.length || part.heard.length || part.rejected))
      this.#ended.push(this.#resultOf(part));
    this.#earlier = part.continues ? [...this.#earlier, ...part.heard] : [];
  };

  #resultOf(part) {
    const heard = [...this.#earlier, ...part.heard];
    return resultOf({ ...part, ...this.#core.sentence(this.#decoder, heard) });
  }

  #numberOf(task) {
    const number = this.#core.tasks.indexOf(task);
    if (number < 0) throw new RangeError(`no task ${task} among ${JSON.stringify(this.#core.tasks)}`);
    return number;
  }

  #setThreshold() {
    if (this.#threshold != null) this.#core.calls.set_threshold(this.#decoder, this.#threshold);
  }

  #checkOpen() {
    if (!this.#decoder) throw new Error("this stream is finished; start another with stream()");
  }
}

const textOf = (words) => words.map((word) => word.text).join(" ");

function resultOf({ words, fillings, intent, wake, score, confidence, rejected }) {
  const slots = new Map();
  const entities = fillings.map(({ name, first, count, given }) => {
    const own = words.slice(first, first + count), span = count ? own : words;
    const text = textOf(own), value = given === undefined ? text : given;
    if (text) slots.set(name, slots.has(name) ? `${slots.get(name)} ${text}` : text);
    const least = own.length ? Math.min(...own.map((word) => word.confidence)) : confidence;
    return { name, text, value, start: span[0].start, end: span.at(-1).end, confidence: least };
  });
  const common = { confidence, score, wake, rejected: false, best: null };
  const best = { text: textOf(words), words, intent, entities, slots: Object.fromEntries(slots), ...common };
  const empty = { text: "", words: [], intent: null, entities: [], slots: {}, ...common };
  return rejected ? { ...empty, rejected: true, best } : best;
}

/* A sinc in a Blackman window that reaches 32 samples each way at the lower rate. Gives floats. */
class Resampler {
  #filters = new Map(); // by phase
  #held;
  #place = 0; // of the next output after the start of #held, in steps of 1 / to

  constructor(from, to) {
    Object.assign(this, { from, to, band: Math.min(1, to / from) });
    this.reach = Math.ceil(32 / this.band);
    this.#held = new Float32Array(this.reach - 1);
  }

  convert(samples) {
    const { from, to } = this, taps = 2 * this.reach, start = this.#held.length;
    const all = new Float32Array(start + samples.length);
    all.set(this.#held);
    all.set(samples, start);
    if (samples instanceof Int16Array) for (let i = start; i < all.length; i++) all[i] /= 32768;
    const count = Math.ceil(((all.length - taps + 1) * to - this.#place) / from);
    const made = new Float32Array(Math.max(0, count));
    for (let n = 0; n < made.length; n++, this.#place += from) {
      const first = Math.floor(this.#place / to), filter = this.#filter(this.#place % to);
      let sum = 0;
      for (let k = 0; k < taps; k++) sum += filter[k] * all[first + k];
      made[n] = sum;
    }
    this.#held = all.slice(Math.floor(this.#place / to));
    this.#place %= to;
    return made;
  }

  flush() {
    return this.convert(new Float32Array(this.reach));
  }

  #filter(phase) {
    if (!this.#filters.has(phase)) {
      const cutoff = 0.95 * this.band;
      const weight = (_, k) => {
        const x = Math.PI * (k - this.reach + 1 - phase / this.to), w = x / this.reach;
        const window = 0.42 + 0.5 * Math.cos(w) + 0.08 * Math.cos(2 * w);
        return window * (x ? Math.sin(cutoff * x) / x : cutoff);
      };
      this.#filters.set(phase, Float32Array.from({ length: 2 * this.reach }, weight));
    }
    return this.#filters.get(phase);
  }
}
