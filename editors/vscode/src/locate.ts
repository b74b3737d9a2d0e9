// Finds a program by its path, or by its name: on PATH, and then where pipx and uv put programs.

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";

export function findProgram(given: string): string | undefined {
  return findPrograms(given)[0];
}

export function findPrograms(given: string): string[] {
  const wanted = given.replace(/^~(?=[/\\])/, () => homedir());
  const places = path.basename(wanted) === wanted ? folders().map((folder) => path.join(folder, wanted)) : [wanted];
  return places
    .filter((place) => path.isAbsolute(place)) // a relative path could lead into the workspace
    .flatMap((place) => (process.platform === "win32" ? [`${place}.exe`, place] : [place]))
    .filter(isProgram);
}

/** An editor started from the desktop often lacks the PATH of the user's shell. */
function folders(): string[] {
  const env = process.env;
  return [
    ...(env.PATH ?? "").split(path.delimiter),
    env.PIPX_BIN_DIR,
    env.UV_TOOL_BIN_DIR,
    env.XDG_BIN_HOME,
    env.XDG_DATA_HOME && path.join(env.XDG_DATA_HOME, "..", "bin"),
    path.join(homedir(), ".local", "bin"),
    ...(process.platform === "darwin" ? ["/opt/homebrew/bin", "/usr/local/bin"] : []),
  ].filter((folder): folder is string => Boolean(folder));
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
