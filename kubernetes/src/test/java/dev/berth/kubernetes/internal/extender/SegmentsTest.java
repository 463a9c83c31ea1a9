package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Gangs of four whose ranks lie on one node in pairs. */
class SegmentsTest {
  private final Rig rig = new Rig(false);

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private Pod worker(String name) {
    return rig.pod(name, 4, "gang", "train", "min-member", "4", "segments", "2 within node");
  }

  private Pod indexed(String name, int index) {
    Pod pod = worker(name);
    pod.getMetadata().getAnnotations().put("batch.kubernetes.io/job-completion-index", "" + index);
    return pod;
  }

  @Test
  void completionIndex_saysWhichPodsShareASegment() {
    rig.addNodes(8, "n0", "n1");
    rig.show(indexed("a", 0), indexed("b", 2), indexed("c", 3), indexed("d", 1));

    assertThat(rig.schedule("a")).isEqualTo(rig.schedule("d"));
    assertThat(rig.schedule("b")).isEqualTo(rig.schedule("c"));
  }

  @Test
  void exclusiveGang_keepsItsNodeToItself_afterARestartToo() {
    rig.addNodes(8, "n0");
    rig.show(rig.pod("alone", 1, "exclusive", "node"));
    rig.schedule("alone");
    rig.restart();
    rig.show(rig.pod("other", 1));

    assertThat(rig.state("other")).isEqualTo("waiting");
  }

  @Test
  void gang_thatFitsOnlyWithASplitSegment_waits() {
    rig.addNodes(8, "n0");
    rig.addNodes(4, "n1", "n2");
    rig.show(worker("a"), worker("b"), worker("c"), worker("d"));

    assertThat(rig.get("/explain?pod=ml/a")).contains("no single node has room for segment");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void replacement_afterARestart_joinsItsSegment(boolean hasIndex) {
    rig.addNodes(8, "n0", "n1");
    List<String> names = List.of("a", "b", "c", "d");
    rig.show(
        names.stream()
            .map(name -> hasIndex ? indexed(name, names.indexOf(name)) : worker(name))
            .toArray(Pod[]::new));
    List<String> nodes = names.stream().map(rig::schedule).toList();
    rig.addNodes(4, "spare");
    rig.delete("a");
    rig.show(hasIndex ? indexed("e", 0) : worker("e"));
    rig.restart();

    assertThat(rig.schedule("e")).isEqualTo(nodes.get(1));
  }
}
