package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The examples do what their comments say. */
class RunExamplesTest {
  @Test
  void lateDaemon_strandsOneCard_untilItLeaves() {
    JsonNode steps = run("late-daemon").steps();
    assertThat(steps.at("/0/audit")).hasToString("[]");
    assertThat(steps.at("/1/findingsRaised")).isEqualTo(steps.at("/2/audit")).hasSize(1);
    assertThat(steps.at("/2/audit/0").toString())
        .startsWith(
            "{\"node\":\"a\",\"resource\":\"cpu\",\"deficit\":1500,\"strandedGpus\":1,\"tenants\":[\"red\"]");
    assertThat(steps.at("/2/safeSkus/0"))
        .hasToString(
            "{\"cardType\":\"A100\",\"resource\":\"cpu\",\"perGpu\":7812,\"limitingNode\":\"a\"}");
    assertThat(steps.at("/3/findingsCleared")).hasSize(1);
    assertThat(steps.at("/4/audit")).hasToString("[]");
  }

  @Test
  void defragment_startsTheJobWithTwoMoves() {
    JsonNode advice = run("defragment").steps().at("/9/defragment");
    assertThat(advice.findValuesAsString("pod")).containsExactly("two-a-0", "one-a-0");
    assertThat(advice.get("starts")).hasToString("[\"big\"]");
  }

  @Test
  void tenants_getTheirCellsBackFromBorrowers() {
    assertThat(run("tenants").states())
        .containsExactly(
            "notebook running guaranteed",
            "demo running guaranteed",
            "sweep running",
            "train running guaranteed; sweep evicted; -sweep-0",
            "extra waiting guaranteed TENANT_QUOTA",
            "stray rejected INVALID_REQUEST",
            "",
            "train finished; extra running guaranteed");
  }

  @Test
  void gangs_takeExtrasFirst_andAskShowsThePlan() {
    RunResult result = run("gangs");
    assertThat(result.states().subList(0, 5))
        .containsExactly(
            "spark running CAPACITY",
            "train running; -spark-3; -spark-4",
            "train running; spark running CAPACITY; -spark-3; -spark-4",
            "huge waiting NEVER_FITS",
            "train running");
    assertThat(result.states().get(5))
        .startsWith("tune running; spark evicted")
        .endsWith("-spark-0; -spark-1; -spark-2");
    JsonNode steps = result.steps();
    assertThat(steps.at("/1/jobs/train"))
        .isEqualTo(steps.at("/2/jobs/train"))
        .isEqualTo(steps.at("/4/jobs/train"));
  }

  @Test
  void queues_reclaimHoldRoomAndBackfill() {
    RunResult result = run("queues");
    assertThat(result.states().get(2)).isEqualTo("chat running; listen evicted; -listen-0");
    JsonNode steps = result.steps();
    assertThat(steps.at("/5/demand/pods")).hasToString("[\"large-0\",\"large-1\"]");
    assertThat(steps.at("/5/demand/nodes")).hasToString("{\"a100\":2}");
    assertThat(steps.at("/7/jobs/large/state").asString()).isEqualTo("reserving");
    assertThat(steps.at("/7/jobs/large/pods")).isEmpty();
    assertThat(steps.at("/7/jobs/large/expectedStart").asInt()).isEqualTo(3600);
    assertThat(steps.at("/9/jobs/long/state").asString()).isEqualTo("waiting");
    assertThat(steps.at("/10/jobs/short/state").asString()).isEqualTo("running");
    assertThat(steps.at("/12/jobs/large/state").asString()).isEqualTo("running");
  }

  private static RunResult run(String name) {
    return RunResult.of(Path.of("..", "examples", "scenarios", name + ".yaml"), "--json");
  }
}
