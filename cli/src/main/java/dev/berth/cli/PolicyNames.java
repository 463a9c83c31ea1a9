package dev.berth.cli;

import java.nio.file.Path;
import java.util.Collection;

/** Names a policy's column after its file. */
final class PolicyNames {
  private PolicyNames() {}

  /** Returns the file's name without its ending, and with a number if that is taken. */
  static String of(Path file, Collection<String> taken) {
    String stem =
        String.valueOf(file.getFileName())
            .replaceFirst("(?i)(?<=\\S)\\.(ya?ml|json)$", "")
            .replaceAll("\\p{Cntrl}", " ");
    String name = stem;
    for (int number = 2; taken.contains(name); number++) {
      name = stem + "#" + number;
    }
    return name;
  }
}
