package dev.berth.cli;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The forms in which the commands that compare policies give their results. */
final class ResultOptions {
  @Option(names = "--json", description = "Print JSON in place of the table.")
  boolean json;

  @Option(
      names = "--report",
      paramLabel = "FILE",
      description = "Write a self-contained HTML page with charts and a map.")
  @Nullable Path report;
}
