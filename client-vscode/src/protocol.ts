// The server's own notifications. server/faultlens/lsp/state.py builds the state.
import type { Command, Location, MessageType } from "vscode-languageclient";

export type Status = "empty" | "running" | "ranked" | "stale" | "green" | "problem";
export type Grade = "strong" | "medium" | "weak";

export interface Link {
  label: string;
  place: string;
  /** Both are null once the statement has been edited. */
  location: Location | null;
  code: string | null;
}

export interface Mark {
  key: string;
  rank: number | null;
  grade: Grade;
  title: string;
  percent: string | null;
  reason: string;
  details: string[];
  values: { name: string; failing: string; passing: string | null }[];
  location: Location;
  lastLine: number;
  place: string;
  code: string;
  chain: Link[];
  divergence: Link | null;
  /** By the name of the command. */
  can: Record<string, boolean>;
}

export interface Test {
  name: string;
  label: string;
  summary: string;
  message: string;
  flaky: boolean;
}

export interface Group {
  testCount: number;
  tests: Test[];
  suspects: Mark[];
}

export interface Results {
  ranker: string;
  verdicts: string;
  failed: number;
  provisional: boolean;
  notes: string[];
  marks: Mark[];
  groups: Group[];
  otherTests: Test[];
}

export interface Folder {
  uri: string;
  name: string;
  status: Status;
  activity: string | null;
  problem: { text: string; actions: Command[] } | null;
  rankers: string[];
  /** A better ranking waits until the cursor leaves the suspects. */
  refined: boolean;
  focus: string[];
  setAside: { key: string; kind: "line" | "function" | "test"; label: string; place: string }[];
  results: Results | null;
}

export interface Message {
  text: string;
  type: MessageType;
  actions: Command[];
}

export interface Preview {
  key: string;
  location: Location;
  replacement: string;
  text: string;
}

export interface Launch {
  folder: string;
  name: string;
  python: string;
  args: string[];
  breakpoint: Location;
}

export function marksOf(folders: Folder[]): Mark[] {
  return folders.flatMap((folder) => folder.results?.marks ?? []);
}
