package dev.berth.formats.trace;

import java.util.List;

/** What a {@link TraceReader} found in a file. Immutable. */
public final class Trace {
  private final List<TraceJob> jobs;
  private final List<String> notes;

  Trace(List<TraceJob> jobs, List<String> notes) {
    this.jobs = List.copyOf(jobs);
    this.notes = List.copyOf(notes);
  }

  /** At least one, in the order of their first rows. Their pods are named {@code <job>-<n>}. */
  public List<TraceJob> jobs() {
    return jobs;
  }

  /** For people: a line for each kind of job that was left out or changed, with their number. */
  public List<String> notes() {
    return notes;
  }
}
