package dev.berth.kubernetes.internal.dump;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.formats.InputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Each limit from both sides. Those on a cluster's size are scaled down, to keep the test quick.
 */
class DumpLimitsTest {
  private static final Dump.Limits SMALL = new Dump.Limits(3, 600, 5, 1 << 20);
  private static final String NODE = "{kind: Node, metadata: {name: n%d}}";
  private static final String PENDING = "{kind: Pod, metadata: {name: p%d}, spec: {}}";
  private static final String BOUND = "{kind: Pod, metadata: {name: b%d}, spec: {nodeName: n0}}";

  /** It is put aside until its class may have been read. */
  private static final String DEFERRED =
      "{kind: Pod, metadata: {name: d%d}, spec: {nodeName: n0, priorityClassName: high}}";

  @TempDir Path folder;

  private static String items(int count, String item) {
    return IntStream.range(0, count)
        .mapToObj(i -> "---\n" + item.formatted(i) + "\n")
        .collect(Collectors.joining());
  }

  /** Reads each text as a file, after one that has the node n0. */
  private Dump read(String... texts) throws IOException {
    List<Path> files = new ArrayList<>();
    files.add(Files.writeString(folder.resolve("node.yaml"), items(1, NODE)));
    for (String text : texts) {
      String name = files.size() + (text.startsWith("{\"") ? ".json" : ".yaml");
      files.add(Files.writeString(folder.resolve(name), text));
    }
    return Dump.read(files, Set.of(), SMALL);
  }

  private static void assertRefused(ThrowingCallable reading, String message) {
    assertThatThrownBy(reading).isInstanceOf(InputException.class).hasMessageContaining(message);
  }

  @Test
  void usualLimits_areTheDocumentedOnes() {
    assertThat(Dump.Limits.USUAL)
        .isEqualTo(new Dump.Limits(100_000, 1_000_000, 100_000, Runtime.getRuntime().maxMemory()));
  }

  @Test
  void nodes_countOnceEach() throws IOException {
    assertThat(read(items(3, NODE), items(3, NODE)).nodeCount()).isEqualTo(3);
    assertRefused(
        () -> read(items(4, NODE)),
        "1.yaml:8: the cluster is too large; the limits are 3 nodes and 600 pods");
  }

  @Test
  void pods_countInEveryStateAndFile() throws IOException {
    String others = items(200, BOUND) + items(200, DEFERRED);
    Dump dump = read(others, items(200, PENDING));

    assertThat(dump.boundCount() + dump.pendingCount()).isEqualTo(600);
    assertRefused(() -> read(others, items(201, PENDING)), "2.yaml:402: the cluster is too large");
  }

  @ParameterizedTest
  @ValueSource(strings = {BOUND, DEFERRED})
  void boundPods_needTwoKibibytesOfHeapEach(String pod) throws IOException {
    assertThat(read(items(512, pod)).boundCount()).isEqualTo(512);
    assertRefused(() -> read(items(513, pod)), "does not fit a heap of 1 MiB; give Java more");
  }

  @Test
  void podsOfOneGang() throws IOException {
    String member = BOUND.replace("{name:", "{annotations: {berth.dev/gang: train}, name:");

    assertThat(read(items(5, member)).membersOf("default/train")).hasSize(5);
    assertRefused(() -> read(items(6, member)), "gang default/train has too many pods");
  }

  private static String service(String spec) {
    return "{\"kind\": \"Service\", \"spec\": " + spec + "}";
  }

  private static String list(int values) {
    return "[" + "1,".repeat(values - 1) + "1]";
  }

  @Test
  void bytesOfOneObject() throws IOException {
    // The parser reads ahead by some kibibytes.
    String under = service('"' + "x".repeat((8 << 20) - 20_000) + '"');

    assertThat(read(under + under).nodeCount()).isOne();
    assertRefused(
        () -> read(service('"' + "x".repeat((8 << 20) + 20_000) + '"')), "the limit is 8 MiB");
  }

  @Test
  void valuesOfOneObject() throws IOException {
    // The kind and the list count too.
    assertThat(read(service(list(199_998)).repeat(2)).nodeCount()).isOne();
    assertRefused(() -> read(service(list(199_999))), "the limit is 200000 values");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "---\n"})
  void nesting(String start) throws IOException {
    assertThat(read(start + service("[".repeat(99) + "]".repeat(99))).nodeCount()).isOne();
    assertRefused(
        () -> read(start + service("[".repeat(100) + "]".repeat(100))), "nesting depth (101)");
  }

  @Test
  void valuesUnderOneAnchor() throws IOException {
    assertThat(read("---\n" + service("&a " + list(9_990))).nodeCount()).isOne();
    assertRefused(() -> read("---\n" + service("&a " + list(10_000))), "is past a limit");
  }
}
