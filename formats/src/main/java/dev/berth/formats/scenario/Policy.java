package dev.berth.formats.scenario;

import dev.berth.core.plugin.Profile;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.tree.Documents;
import dev.berth.formats.internal.tree.Value;
import java.nio.file.Path;
import java.util.List;

/** How a scheduler should decide, as a policy file or a scenario's {@code policy} states it. */
public final class Policy {
  private static final List<String> KEYS = List.of("version", "scores");
  private static final List<String> UNSUPPORTED =
      List.of("levels", "cells", "queues", "reserveAfter", "slowEviction");

  private final Value scores;

  private Policy(Value scores) {
    this.scores = scores;
  }

  /**
   * Reads a YAML or JSON file, whose keys may stand under {@code policy}.
   *
   * @throws InputException if it cannot be used
   */
  public static Policy read(Path file) {
    Value document = Documents.read(file);
    Versions.check(document);
    return of(
        document.keys().contains("policy")
            ? document.only("version", "policy").get("policy")
            : document);
  }

  static Policy of(Value mapping) {
    Versions.check(mapping);
    Value scores = mapping.only(KEYS, UNSUPPORTED).get("scores");
    // Faults must show now, and not when a scheduler first asks.
    ScoreReader.profile(scores);
    return new Policy(scores);
  }

  /** Returns new plugins each time, since those that learn cannot be shared between schedulers. */
  public Profile profile() {
    return ScoreReader.profile(scores);
  }
}
