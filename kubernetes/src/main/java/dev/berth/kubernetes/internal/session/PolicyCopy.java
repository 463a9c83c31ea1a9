package dev.berth.kubernetes.internal.session;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.berth.formats.config.PluginCatalog;
import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.wire.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** A policy and the files that it names as one text, from which it can be read again. */
final class PolicyCopy {
  private PolicyCopy() {}

  static String of(Policy policy) throws IOException {
    List<Path> files = policy.files().stream().map(it -> it.toAbsolutePath().normalize()).toList();
    Map<String, String> contents = new LinkedHashMap<>();
    for (Path file : files) {
      contents.put(
          file.getRoot().relativize(file).toString(),
          Base64.getEncoder().encodeToString(Files.readAllBytes(file)));
    }
    return Json.text(Map.of("version", 1, "files", contents));
  }

  /**
   * Lays the files out under a temporary folder, and reads the first.
   *
   * @throws InputException if they cannot be used
   */
  static Policy read(String copy, PluginCatalog plugins) throws IOException {
    Path root = Files.createTempDirectory("berth-policy");
    root.toFile().deleteOnExit();
    List<Path> files = new ArrayList<>();
    for (Map.Entry<String, JsonNode> entry : Json.tree(copy).path("files").properties()) {
      Path file = root.resolve(entry.getKey()).normalize();
      checkArgument(file.startsWith(root), "%s lies outside the copy", entry.getKey());
      Files.createDirectories(requireNonNull(file.getParent()));
      files.add(Files.write(file, Base64.getDecoder().decode(entry.getValue().asString())));
    }
    checkArgument(!files.isEmpty(), "it holds no file");
    return Policy.read(files.get(0), plugins);
  }
}
