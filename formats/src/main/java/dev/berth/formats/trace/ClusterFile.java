package dev.berth.formats.trace;

import dev.berth.core.model.Node;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.scenario.ClusterReader;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** Reads the nodes to replay a trace on. Thread-safe. */
public final class ClusterFile {
  private static final Pattern DOCUMENT = Pattern.compile("(?i)\\.(ya?ml|json)$");

  private ClusterFile() {}

  /**
   * Reads a scenario, a policy or a HiveD configuration if the name ends in {@code .yaml}, {@code
   * .yml} or {@code .json}, and otherwise {@linkplain OpenbTrace#readNodes openb's CSV}.
   *
   * <p>The nodes come in the file's order, which breaks ties, and then those of the cells. This
   * takes time linear in nodes and cards. A node that only cells name has their cards and no other
   * limit. It gets a label for each cell type above it, and the label {@code rack} for the lowest
   * of them.
   *
   * @throws InputException if the file cannot be used, or has no nodes
   */
  public static List<Node> read(Path file) {
    return DOCUMENT.matcher(file.toString()).find()
        ? ClusterReader.read(file)
        : OpenbTrace.readNodes(file);
  }
}
