package dev.berth.dump.internal;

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

/** Each limit from both sides. The heap is scaled down, to keep the test quick. */
class DumpLimitsTest {
  private static final long SMALL_HEAP = 1 << 20;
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
    return Dump.read(files, Set.of(), List.of(), SMALL_HEAP);
  }

  private static void assertRefused(ThrowingCallable reading, String message) {
    assertThatThrownBy(reading).isInstanceOf(InputException.class).hasMessageContaining(message);
  }

  @Test
  void nodes_countOnceEach() throws IOException {
    assertThat(read(items(3, NODE), items(3, NODE)).nodeCount()).isEqualTo(3);
  }

  @Test
  void pods_countInEveryStateAndFile() throws IOException {
    String others = items(200, BOUND) + items(200, DEFERRED);
    Dump dump = read(others, items(200, PENDING));

    assertThat(dump.boundCount() + dump.pendingCount()).isEqualTo(600);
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

    Path file =
        Files.writeString(folder.resolve("gang.yaml"), items(1, NODE) + items(100_001, member));

    assertThat(read(items(5, member)).membersOf("default/train")).hasSize(5);
    assertRefused(
        () -> Dump.read(List.of(file), Set.of(), List.of()),
        "gang default/train has too many pods");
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
    // The object, its kind and the list count too.
    assertThat(read(service(list(999_997)).repeat(2)).nodeCount()).isOne();
    assertRefused(() -> read(service(list(999_998))), "the limit is 1000000 values");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "---\n"})
  void nesting(String start) throws IOException {
    assertThat(read(start + service("[".repeat(99) + "]".repeat(99))).nodeCount()).isOne();
    assertRefused(
        () -> read(start + service("[".repeat(100) + "]".repeat(100))), "the limit is 100 levels");
  }

  @Test
  void anchorsAndMerges_workAcrossItems_andInAnAnchoredList() throws IOException {
    String items =
        "[&a {kind: Node, metadata: {name: a}, spec: {x: %s}}, {<<: *a, metadata: {name: b}}]"
            .formatted(list(10_000));

    assertThat(read("items: " + items).nodeCount()).isEqualTo(3);
    assertThat(read("items: &all " + items).nodeCount()).isEqualTo(3);
    assertThat(read("&all " + items).nodeCount()).isEqualTo(3);
  }

  @Test
  void listOverTheSizeOfOneObject_isStreamed_andNamesTheKindOfItsItems() throws IOException {
    String node = "{\"metadata\": {\"name\": \"%s\"}, \"x\": \"" + "x".repeat(5 << 20) + "\"}";
    String list = "{\"kind\": \"NodeList\", \"items\": [%s, %s]}";

    assertThat(read(list.formatted(node.formatted("a"), node.formatted("b"))).nodeCount())
        .isEqualTo(3);
  }
}
