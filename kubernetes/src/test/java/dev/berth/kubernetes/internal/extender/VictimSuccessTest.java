package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.translate.Kind;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** An eviction costs a Job no success that Kubernetes would have counted. */
class VictimSuccessTest {
  private final Rig rig = new Rig(false);
  private final Controllers controllers = new Controllers(rig);
  private final ObjectNode job =
      (ObjectNode)
          YAMLMapper.shared()
              .readTree(
                  """
                  metadata: {uid: uid-low, resourceVersion: '7'}
                  spec: {completionMode: Indexed, completions: 9, podReplacementPolicy: Failed}
                  status: {}
                  """);

  @BeforeEach
  void indexTwoRuns() {
    rig.addNodes(8, "n");
    rig.show(ofIndex("victim", 2));
    rig.schedule("victim");
    rig.server =
        call ->
            Optional.of(new Api.Answer(200, job.toString()))
                .filter(unused -> call.method().equals("GET") && call.path().contains("/jobs/"));
  }

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private Pod ofIndex(String name, int index) {
    Pod pod =
        controllers.pod(
            name, Kind.JOB, "low", "", "batch.kubernetes.io/job-completion-index=" + index);
    pod.getMetadata().setFinalizers(List.of("batch.kubernetes.io/job-tracking"));
    return pod;
  }

  private void preempt() {
    Pod urgent = rig.pod("urgent", 8);
    urgent.getSpec().setPriority(10);
    rig.show(urgent);
  }

  private void endsInItsGracePeriod(String phase) {
    preempt();
    rig.terminate("victim");
    controllers.setPhase("victim", phase);
  }

  private List<String> written(String field) {
    return rig.callsTo("jobs/low/status").stream()
        .filter(call -> call.method().equals(Api.MERGE_PATCH))
        .map(call -> Json.tree(call.body()).at(field).toString().replace("\"", ""))
        .toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {"''; 2; 1", "0,4-5; 0,2,4-5; 4", "0-1,3; 0-3; 4"})
  void success_completesItsIndex(String before, String after, String count) {
    job.withObjectProperty("status").put("completedIndexes", before);

    endsInItsGracePeriod("Succeeded");
    rig.delete("victim");

    assertThat(written("/status/completedIndexes")).containsExactly(after);
    assertThat(written("/status/succeeded")).containsExactly(count);
    assertThat(written("/metadata/resourceVersion")).containsExactly("7");
  }

  @Test
  void successInAJobWithoutIndexes_isCountedOnce() {
    job.withObjectProperty("spec").remove("completionMode");

    endsInItsGracePeriod("Succeeded");
    rig.restart();
    rig.delete("victim");

    assertThat(written("/status/uncountedTerminatedPods/succeeded"))
        .containsExactly("[uid-victim]");
  }

  @Test
  void replacementOfTheCompletedIndex_isRemovedWheneverItComes() {
    rig.show(ofIndex("early", 2), ofIndex("other", 3));
    endsInItsGracePeriod("Succeeded");
    rig.show(ofIndex("late", 2));

    assertThat(rig.callsTo("early/eviction")).hasSize(1);
    assertThat(rig.callsTo("late/eviction")).hasSize(1);
    assertThat(rig.callsTo("other/eviction")).isEmpty();
  }

  @Test
  void writeThatFails_isMadeAgain() {
    rig.status = call -> call.path().contains("/jobs/") ? 500 : 200;
    endsInItsGracePeriod("Succeeded");
    rig.status = call -> 200;

    rig.advance(10);

    assertThat(written("/status/completedIndexes")).containsExactly("2", "2");
  }

  @ParameterizedTest
  @CsvSource({
    "Failed, spec, podReplacementPolicy, Failed",
    "Succeeded, spec, podReplacementPolicy, TerminatingOrFailed",
    "Succeeded, metadata, uid, of-a-later-job",
    "Succeeded, status, failedIndexes, 1-3"
  })
  void endThatKubernetesWouldNotCount_runsAgain(
      String phase, String part, String key, String value) {
    job.withObjectProperty(part).put(key, value);

    endsInItsGracePeriod(phase);
    rig.show(ofIndex("replacement", 2));

    assertThat(written("/status")).isEmpty();
    assertThat(rig.callsTo("replacement/eviction")).isEmpty();
  }

  @Test
  void successBeforeTheSignal_countsInAnyJob() {
    job.withObjectProperty("spec").put("podReplacementPolicy", "TerminatingOrFailed");
    preempt();
    rig.pods.get("victim").getMetadata().getAnnotations().put("berth.dev/untracked", "true");

    controllers.setPhase("victim", "Succeeded");
    rig.delete("victim");

    assertThat(written("/status/completedIndexes")).containsExactly("2");
  }

  @Test
  void successThatTheWatchHasYetToShow_isLeftToTheJob() {
    rig.pods.get("victim").getMetadata().setResourceVersion("1");
    rig.podAsRead =
        "{\"metadata\": {\"uid\": \"uid-victim\"}, \"status\": {\"phase\": \"Succeeded\"}}";
    rig.status = call -> call.toString().contains("\"resourceVersion\":\"1\"") ? 409 : 200;

    preempt();

    assertThat(rig.patches("victim", "job-tracking")).isOne();
    assertThat(rig.callsTo("victim/eviction")).isEmpty();
  }

  /** The pod has gone, so only its Job knows of the success. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void gangWithACountedVictim_startsWithoutIt(boolean ofJobSet) {
    rig.addNodes(8, "n0", "n1");
    rig.put(
        Kind.JOB_SET,
        "js",
        "spec: {replicatedJobs: [{name: w, template: {spec: {parallelism: 3}}}]}");
    rig.put(Kind.JOB, "js-w-0", "{spec: {parallelism: 3}}");
    for (int i = 0; i < 2; i++) {
      rig.show(
          ofJobSet
              ? controllers.ofJobSet("w", 0, i, "")
              : controllers.pod(
                  "w-0-" + i, Kind.JOB, "js-w-0", "", "berth.dev/gang=g berth.dev/min-member=3"));
    }
    assertThat(controllers.placed()).containsExactly("victim");

    rig.put(Kind.JOB, "js-w-0", "{spec: {parallelism: 3}, status: {succeeded: 1}}");

    assertThat(controllers.placed()).contains("w-0-0", "w-0-1");
  }
}
