// The extension's own copy of the server, installed from the wheel that it carries.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import * as path from "node:path";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import { findProgram, findPrograms } from "./locate";
import { plain } from "./prompts";

const PYTHONS = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const NO_PYTHON =
  "It needs Python 3.11 or later (python.org), or uv (astral.sh/uv). Install one of them, and try again.";
const NO_PYTHON_FOR_UV = "uv found no Python 3.11 or later, and could not download one. Install one, or go online.";
const NO_NETWORK =
  "Its dependencies could not be downloaded. That needs a connection to PyPI, or to the mirror that pip or uv is set to use.";
const NO_VENV = "This Python can't make a virtual environment. Install python3-venv, or uv, and try again.";
const OFFLINE = /connect|network|dns|timed out|failed to (?:fetch|download)|from versions: none/i;
const KEPT_MS = 7 * 24 * 3600 * 1000;

interface Installed {
  program: string;
  wheel: string; // a hash, since two builds may have one version
}

export class OwnServer {
  private readonly storage: string;
  private readonly record: string;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.storage = context.globalStorageUri.fsPath;
    this.record = path.join(this.storage, "server.json");
  }

  async find(): Promise<{ program: string; isLevel: boolean } | undefined> {
    try {
      const { program, wheel } = JSON.parse(await readFile(this.record, "utf8")) as Installed;
      return findProgram(program) ? { program, isLevel: wheel === (await this.wheel()).hash } : undefined;
    } catch {
      return undefined;
    }
  }

  /** Each install has a folder of its own, and is recorded last, so that a broken one is never used. */
  async install(title: string): Promise<string> {
    await mkdir(this.storage, { recursive: true });
    const [wheel, folder] = [await this.wheel(), await mkdtemp(path.join(this.storage, "server-"))];
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    try {
      const program = await vscode.window.withProgress(options, (progress, token) =>
        fill(folder, wheel.file, this.runner(progress, token)),
      );
      const written = path.join(folder, "server.json");
      await writeFile(written, JSON.stringify({ program, wheel: wheel.hash } satisfies Installed));
      await rename(written, this.record);
      void this.clearOld(folder).catch((error: unknown) => {
        this.log.warn(String(error));
      });
      return program;
    } catch (error) {
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
      throw error;
    }
  }

  private async wheel(): Promise<{ file: string; hash: string }> {
    const folder = this.context.asAbsolutePath("server");
    const file = path.join(folder, (await readdir(folder)).find((name) => name.endsWith(".whl")) ?? "");
    return {
      file,
      hash: createHash("sha256")
        .update(await readFile(file))
        .digest("hex"),
    };
  }

  /** It runs in the storage folder, since pip and uv read settings from the current one. */
  private runner(progress: vscode.Progress<{ message: string }>, token: vscode.CancellationToken): Run {
    return (program, ...args) =>
      new Promise((resolve, reject) => {
        this.log.info(`Running ${[program, ...args].join(" ")}`);
        const child = spawn(program, args, { cwd: this.storage, stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
        const cancel = token.onCancellationRequested(() => child.kill());
        const lines: string[] = [];
        for (const input of [child.stdout, child.stderr]) {
          createInterface({ input }).on("line", (line) => {
            this.log.info(line);
            lines.push(line);
            if (/^ ?(?:Collecting|Downloading|Installing|Resolved) /.test(line)) {
              progress.report({ message: plain(/^[\w .-]{0,40}/.exec(line.trim())?.[0] ?? "") });
            }
          });
        }
        child.on("error", (error) => lines.push(error.message));
        child.on("close", (status) => {
          cancel.dispose();
          if (token.isCancellationRequested) reject(new vscode.CancellationError());
          else resolve(status === 0 ? undefined : lines.join("\n").trim() || `${program} failed.`);
        });
      });
  }

  /** Another window may still be running the previous copy, or be in the middle of an install. */
  private async clearOld(kept: string): Promise<void> {
    const names = (await readdir(this.storage)).filter((name) => name.startsWith("server-"));
    const folders = names.map((name) => path.join(this.storage, name)).filter((folder) => folder !== kept);
    const dated = await Promise.all(folders.map(async (folder) => ({ folder, time: (await stat(folder)).mtimeMs })));
    for (const { folder, time } of dated.sort((a, b) => b.time - a.time).slice(1)) {
      if (Date.now() - time > KEPT_MS) await rm(folder, { recursive: true, force: true });
    }
  }
}

/** Runs a program to its end, and gives its output if it failed. */
type Run = (program: string, ...args: string[]) => Promise<string | undefined>;

/** Makes a virtual environment with the server in it, and gives the program's path. */
async function fill(folder: string, wheel: string, run: Run): Promise<string> {
  const inside = (name: string) =>
    process.platform === "win32" ? path.join(folder, "Scripts", `${name}.exe`) : path.join(folder, "bin", name);
  const uv = findProgram("uv");
  let output;
  if (uv) {
    output = await run(uv, "venv", "--no-project", "--python", ">=3.11", folder);
    if (output && /No interpreter found|Failed to download/.test(output)) throw new Error(NO_PYTHON_FOR_UV);
    output ??= await run(uv, "pip", "install", "--python", inside("python"), wheel);
  } else {
    await makeVenv(folder, run);
    const flags = ["--no-input", "--no-user", "--progress-bar=off", "--disable-pip-version-check"];
    output = await run(inside("python"), "-I", "-m", "pip", "install", ...flags, wheel);
  }
  if (output && OFFLINE.test(output)) throw new Error(NO_NETWORK);
  output ??= await run(inside("kb-lsp"), "--version");
  if (output) throw new Error(output.split("\n").at(-1));
  return inside("kb-lsp");
}

/** Tries each Python, since the first may be too old or lack venv. */
async function makeVenv(folder: string, run: Run): Promise<void> {
  let problem: string | undefined = NO_PYTHON;
  for (const python of new Set(PYTHONS.flatMap(findPrograms))) {
    if (await run(python, "-I", "-c", "import sys; sys.exit(sys.version_info < (3, 11))")) continue;
    const output = await run(python, "-I", "-m", "venv", "--clear", folder);
    if (!output) return;
    problem = /ensurepip is not|No module named (?:venv|ensurepip)/.test(output) ? NO_VENV : output.split("\n").at(-1);
  }
  throw new Error(problem);
}
