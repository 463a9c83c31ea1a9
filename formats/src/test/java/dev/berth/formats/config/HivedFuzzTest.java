package dev.berth.formats.config;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.berth.formats.InputException;
import dev.berth.gang.Dispatcher;
import dev.berth.topology.CellConfig;
import dev.berth.topology.Chain;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;
import net.jqwik.api.Tuple.Tuple2;
import net.jqwik.api.lifecycle.AfterProperty;

/** For a long run, add {@code -Djqwik.tries.default=100000}. */
class HivedFuzzTest {
  /** Every word and mark of a sound file stands between spaces. */
  private static final List<String> WORDS =
      Splitter.on(' ')
          .omitEmptyStrings()
          .splitToList(
              """
              { physicalCluster : { skuTypes : { G : { cpu : 4 , memory : 1Gi } } , cellTypes : {
                PAIR : { childCellType : G , childCellNumber : 2 } ,
                NODE : { childCellType : PAIR , childCellNumber : 2 , isNodeLevel : true } ,
                RACK : { childCellType : NODE , childCellNumber : 2 } } ,
                physicalCells : [ { cellType : RACK , cellChildren : [ { cellAddress : a } ,
                  { cellAddress : b , pinnedCellId : p } ] } , { cellType : NODE , cellAddress : c ,
                  cellChildren : [ { pinnedCellId : q } , { cellChildren : [ { cellAddress : 7 } ,
                  { cellAddress : 5 } ] } ] } ] } ,
                virtualClusters : { red : { virtualCells : [ &x { cellType : RACK.NODE.PAIR , cellNumber : 1 } ] ,
                  pinnedCells : [ { pinnedCellId : p } ] } , blue : { virtualCells : [ *x ] } } }
              """
                  .replace('\n', ' '));

  private final Path file;

  HivedFuzzTest() throws IOException {
    file = Files.createTempFile("hived", ".yaml");
  }

  @AfterProperty
  void deleteFile() throws IOException {
    Files.delete(file);
  }

  /** Most edits swap a name or a number, so that the file still parses and reaches the model. */
  @Provide
  Arbitrary<List<Tuple2<Integer, String>>> edits() {
    List<Integer> names =
        IntStream.range(0, WORDS.size())
            .filter(i -> WORDS.get(i).matches("[\\w.]+"))
            .boxed()
            .toList();
    List<Integer> values = names.stream().filter(i -> WORDS.get(i - 1).equals(":")).toList();
    Arbitrary<Integer> places =
        Arbitraries.frequencyOf(
            Tuple.of(6, Arbitraries.of(values)),
            Tuple.of(3, Arbitraries.of(names)),
            Tuple.of(1, Arbitraries.integers().between(0, WORDS.size() - 1)));
    Arbitrary<String> words =
        Arbitraries.frequencyOf(
            Tuple.of(4, Arbitraries.of(values).map(WORDS::get)),
            Tuple.of(2, Arbitraries.of(names).map(WORDS::get)),
            Tuple.of(
                4,
                Arbitraries.of(
                    "0",
                    "-1",
                    "3",
                    "63",
                    "64",
                    "2147483647",
                    "4611686018427387903",
                    "''",
                    "' '",
                    "~",
                    "[]",
                    "{}",
                    "[~]",
                    "*x",
                    "<<",
                    "RACK.",
                    ".",
                    "'a[0]'",
                    "'[x'",
                    "'[9'",
                    "gpuTypes",
                    "'%s'")),
            Tuple.of(1, Arbitraries.strings().ofMaxLength(3)));
    return Combinators.combine(places, words)
        .as(Tuple::of)
        .list()
        .ofMaxSize(3)
        .withSizeDistribution(RandomDistribution.uniform());
  }

  @Property(seed = "1")
  void damagedFile_givesUsableCells_orLocatedProblems(
      @ForAll("edits") List<Tuple2<Integer, String>> edits) throws IOException {
    List<String> words = new ArrayList<>(WORDS);
    edits.forEach(edit -> words.set(edit.get1(), edit.get2()));
    Files.write(file, String.join(" ", words).getBytes(StandardCharsets.UTF_8));
    CellConfig cells;
    try {
      cells = HivedConfig.read(file);
    } catch (InputException e) {
      assertThat(edits).isNotEmpty();
      assertThat(e.problems())
          .allSatisfy(
              each -> assertThat(each.getMessage()).startsWith(file.toString()).hasLineCount(1));
      return;
    }
    Dispatcher dispatcher = Dispatcher.builder().build();
    dispatcher.setCells(cells);
    cells.impliedNodes().forEach(dispatcher::putNode);
    assertThat(dispatcher.audit().findings()).isEmpty();
    for (Chain chain : cells.chains()) {
      long owned =
          chain.quotas().stream()
                  .mapToLong(quota -> (long) quota.count() * chain.sizes().get(quota.level()))
                  .sum()
              + chain.pins().stream().mapToLong(pin -> chain.sizes().get(pin.level())).sum();
      assertThat(owned).isLessThanOrEqualTo(chain.cards().stream().mapToLong(List::size).sum());
    }
  }
}
