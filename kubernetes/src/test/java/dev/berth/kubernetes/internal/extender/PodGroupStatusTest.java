package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodGroupStatusTest {
  private static final String VOLCANO = "scheduling.k8s.io/group-name=g";
  private static final String OWNED =
      "{metadata: {ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: v}]}, status: {phase: Pending}}";

  private final Rig rig = new Rig(false);
  private final Controllers make = new Controllers(rig);

  @AfterEach
  void noFaults() {
    rig.assertNoFaults();
  }

  /** The phases written so far, after some seconds more. */
  private List<String> phases() {
    rig.advance(5);
    return rig.callsTo("podgroups/g/status").stream()
        .map(call -> Json.tree(call.body()).at("/status/phase").asString())
        .toList();
  }

  @Test
  void volcanoGroup_isAdmittedWithoutRoom_andFollowsItsPods() {
    rig.put(Kind.VOLCANO_POD_GROUP, "g", "spec: {minMember: 2}");
    rig.advance(1);
    rig.put(Kind.VOLCANO_POD_GROUP, "g", "{spec: {minMember: 2}, status: {phase: Inqueue}}");
    rig.show(make.bare("p", "", VOLCANO), make.bare("q", "", VOLCANO));
    assertThat(phases()).containsExactly("Inqueue");

    rig.addNodes(8, "a", "b");
    make.bindPlanned();
    assertThat(phases()).containsExactly("Inqueue", "Running");

    rig.put(Kind.VOLCANO_POD_GROUP, "g", "{spec: {minMember: 2}, status: {phase: Running}}");
    rig.delete("q");
    assertThat(phases()).endsWith("Running", "Unknown");

    rig.show(make.bare("r", "", VOLCANO));
    make.bindPlanned();
    make.setPhase("p", "Succeeded");
    make.setPhase("r", "Succeeded");
    assertThat(phases()).endsWith("Unknown", "Completed");
    assertThat(rig.callsTo("podgroups/g/status"))
        .allMatch(call -> call.method().equals(Api.MERGE_PATCH));
  }

  @Test
  void pluginsGroup_followsItsPods() {
    rig.addNodes(8, "a");
    rig.put(Kind.PLUGINS_POD_GROUP, "g", "spec: {minMember: 1}");
    rig.show(make.bare("p", "scheduling.x-k8s.io/pod-group=g", ""));
    make.bindPlanned();
    for (String phase : List.of("Pending", "Running", "Succeeded")) {
      make.setPhase("p", phase);
      rig.advance(5);
    }

    assertThat(phases()).containsExactly("Scheduling", "Running", "Finished");
  }

  @Test
  void statusThatIsRight_orThatAnotherHasChanged_isNotWritten() {
    rig.show(make.bare("p", "", VOLCANO));
    rig.put(Kind.VOLCANO_POD_GROUP, "g", "status: {phase: Inqueue}");
    assertThat(phases()).isEmpty();

    rig.addNodes(8, "a");
    make.bindPlanned();
    assertThat(phases()).containsExactly("Running");
    rig.put(Kind.VOLCANO_POD_GROUP, "g", "status: {phase: Unknown}");
    assertThat(phases()).containsExactly("Running");
  }

  @Test
  void failedWrite_isTriedAgain_lessAndLessOften() {
    rig.status = call -> 500;
    rig.put(Kind.VOLCANO_POD_GROUP, "g", "spec: {}");
    rig.advance(25);

    assertThat(phases()).hasSizeBetween(3, 6);
  }

  @Test
  void definitionWithoutAStatusSubresource_hasTheGroupItselfPatched() {
    rig.status = call -> call.path().endsWith("/status") ? 404 : 200;
    rig.put(Kind.VOLCANO_POD_GROUP, "g", "spec: {}");
    rig.advance(1);

    assertThat(rig.callsTo("podgroups/g"))
        .singleElement()
        .matches(call -> call.body().contains("Inqueue"));
  }

  @ParameterizedTest
  @CsvSource({"berth,true", "volcano,false"})
  void groupWithoutPods_isLeftToTheSchedulerThatItsOwnerNames(String scheduler, boolean ours) {
    rig.list(Kind.VOLCANO_JOB);
    rig.put(Kind.VOLCANO_POD_GROUP, "g", OWNED);
    assertThat(phases()).isEmpty();

    rig.put(Kind.VOLCANO_JOB, "v", "spec: {schedulerName: %s}".formatted(scheduler));
    assertThat(phases().contains("Inqueue")).isEqualTo(ours);
  }

  @Test
  void groupOfAnotherSchedulersPods_orWithItsConditions_isLeftAlone() {
    rig.put(
        Kind.VOLCANO_POD_GROUP,
        "g",
        "status: {phase: Pending, conditions: [{type: Unschedulable}]}");
    assertThat(phases()).isEmpty();

    Pod pod = make.bare("p", "", VOLCANO);
    pod.getSpec().setSchedulerName("volcano");
    rig.show(pod);
    rig.put(Kind.VOLCANO_POD_GROUP, "g", "status: {phase: Pending}");
    assertThat(phases()).isEmpty();
  }

  @Test
  void statelessExtender_writesNothing() {
    Rig stateless = new Rig(true);
    stateless.put(Kind.VOLCANO_POD_GROUP, "g", "spec: {}");
    stateless.advance(5);

    assertThat(stateless.calls).isEmpty();
  }
}
