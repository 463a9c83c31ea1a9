package dev.berth.cluster;

import static com.google.common.base.Preconditions.checkArgument;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** The project's files, and those that a run writes under {@code target/cluster}. */
final class Disk {
  static final Path ROOT = Path.of(System.getProperty("berth.root"));

  private Disk() {}

  /** Makes a new directory for logs and configuration, which stays after the run. */
  static Path newDirectory(String prefix) {
    try {
      Path parent = Files.createDirectories(ROOT.resolve("cluster-tests/target/cluster"));
      return Files.createTempDirectory(parent, prefix + "-");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Reads a file of {@code deploy/}. */
  static String shipped(String name) {
    return read(ROOT.resolve("deploy").resolve(name));
  }

  static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Replaces the file in one step, as the kubelet does with a mounted ConfigMap. */
  static Path write(Path file, String text) {
    try {
      Path draft = Files.writeString(file.resolveSibling(file.getFileName() + ".new"), text);
      return Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Replaces a piece of text that must be there, so that no edit is silently lost. */
  static String edit(String text, String old, String replacement) {
    checkArgument(text.contains(old), "no \"%s\" in:\n%s", old, text);
    return text.replace(old, replacement);
  }
}
