package dev.berth.cli;

import dev.berth.formats.InputException;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Writes the files that a command is asked for, and never over those that it reads. */
final class OutputFiles {
  interface Content {
    void writeTo(Writer out) throws IOException;
  }

  private final List<Path> inputs;
  private final Set<Path> checked = new HashSet<>();

  OutputFiles(Stream<Path> inputs) {
    this.inputs = inputs.toList();
  }

  /** Refuses a file before a long run, and not after it. Missing folders are made on writing. */
  Path check(Path file) {
    Path existing = file.toAbsolutePath();
    while (!Files.exists(existing) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    if (Files.isDirectory(file)) {
      throw fault(file, "is a folder; give the path of a file to write");
    }
    if (!Files.isWritable(existing) || (!Files.exists(file) && !Files.isDirectory(existing))) {
      throw fault(file, "cannot be written at " + existing + "; choose another place");
    }
    if (!checked.add(file.toAbsolutePath().normalize())) {
      throw fault(file, "would be written twice; choose another name");
    }
    for (Path input : inputs) {
      if (isSame(file, input)) {
        throw fault(file, "is also an input, and would be overwritten; choose another name");
      }
    }
    return file;
  }

  void write(Path file, Content content) {
    try {
      Path folder = file.toAbsolutePath().getParent();
      if (folder != null && !Files.isDirectory(folder)) {
        Files.createDirectories(folder);
      }
      try (Writer out = Files.newBufferedWriter(file)) {
        content.writeTo(out);
      }
    } catch (IOException e) {
      throw fault(file, "cannot be written: " + e);
    }
  }

  private static boolean isSame(Path file, Path input) {
    try {
      return Files.exists(file) && Files.isSameFile(file, input);
    } catch (IOException e) {
      throw fault(file, "cannot be written: " + e);
    }
  }

  private static InputException fault(Path file, String problem) {
    return new InputException(file.toString(), 0, "", problem);
  }
}
