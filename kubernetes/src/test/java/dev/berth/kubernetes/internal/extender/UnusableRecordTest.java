package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.kubernetes.internal.translate.Keys;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnusableRecordTest {
  private final Rig rig = new Rig(false);
  private final Logger logger = Logger.getLogger("dev.berth.kubernetes");
  private final List<String> log = new ArrayList<>();
  private final Handler handler =
      new Handler() {
        @Override
        public void publish(LogRecord entry) {
          log.add(entry.getLevel() + " " + entry.getMessage());
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
      };

  @BeforeEach
  void listen() {
    logger.addHandler(handler);
    logger.setUseParentHandlers(false);
    rig.addNodes(8, "n");
  }

  @AfterEach
  void stopListening() {
    logger.removeHandler(handler);
    logger.setUseParentHandlers(true);
    rig.assertNoFaults();
  }

  private Pod bound(String... annotations) {
    Pod pod = rig.pod("a", 2, annotations);
    pod.getSpec().setNodeName("n");
    return pod;
  }

  private Pod withRecord(String record) {
    return bound("placement", record, "placement-uid", "uid-a");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "v2;gpus=0,1|is damaged or from a later release",
        "v1;gpus=0,1;colour=red|is damaged or from a later release",
        "v1;gpus=0,x|is damaged or from a later release",
        "v1;gpus=0,1;at=-999999999-01-01T00:00:00Z|is damaged or from a later release",
        "v1;gpus=0|does not match the cards that the pod asks for"
      })
  void unusableRecord_isLoggedOnceAndThePodKeepsItsRoom(String record, String problem) {
    rig.show(withRecord(record));
    Pod relabelled = withRecord(record);
    relabelled.getMetadata().getLabels().put("step", "2");
    rig.show(relabelled, rig.pod("b", 7));
    rig.advance(5);

    assertThat(log)
        .containsExactly(
            "WARNING pod ml/a#uid-a: berth.dev/placement is \""
                + record
                + "\", which "
                + problem
                + "; it keeps running, but its cards are guessed and it has no guarantee");
    assertThat(List.of(rig.state("a"), rig.state("b"))).containsExactly("bound", "waiting");
  }

  @Test
  void recordDamagedWhileThePodIsBooked_countsFromTheNextRestart() {
    rig.show(rig.pod("a", 2));
    rig.schedule("a");
    rig.show(
        new PodBuilder(rig.pods.get("a"))
            .editMetadata()
            .addToAnnotations(Keys.RECORD, "v2")
            .endMetadata()
            .build());
    assertThat(log).singleElement().asString().contains("but once Berth restarts its cards");

    rig.restart();
    assertThat(log).hasSize(2).last().asString().contains("but its cards");
  }

  @Test
  void value_staysOnOneShortLine() {
    rig.show(withRecord("v1\nWARNING " + "x".repeat(10_000)));
    assertThat(log).singleElement().asString().hasLineCount(1).hasSizeLessThan(300);
  }

  @Test
  void damagedCardsOfHived_areLoggedUnderTheirOwnKey() {
    Pod pod = bound();
    pod.getMetadata()
        .getAnnotations()
        .put(Keys.HIVED_SPEC, "{virtualCluster: red, priority: 1, leafCellNumber: 2}");
    pod.getMetadata().getAnnotations().put(Keys.HIVED_CARDS, "0,x");
    rig.show(pod);
    assertThat(log).singleElement().asString().contains(Keys.HIVED_CARDS + " is \"0,x\"");
  }

  @Test
  void soundAbsentOrCopiedRecord_isNotLogged() {
    rig.show(bound());
    rig.show(bound("placement", "v2", "placement-uid", "another"));
    rig.show(withRecord("v1;gpus=0,1"));
    assertThat(log).isEmpty();
  }
}
