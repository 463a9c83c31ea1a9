package dev.berth.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class RunGangsTest {
  @TempDir Path folder;

  @Test
  void slowVictims_holdTheirRoom_acrossARestart() throws IOException {
    RunResult result =
        run(
            """
        policy: {slowEviction: true}
        nodes: [{name: n, gpus: 2}]
        steps:
          - submit: {name: low, count: 2, requests: {gpu: 1}}
          - submit: {name: high, priority: 1, requests: {gpu: 2}}
          - restart: {}
          - finish: low-0
          - finish: low-1
        """);
    assertThat(result.summary().subList(1, 5))
        .containsExactly(
            "high reserving WAITING_FOR_VICTIMS; low evicted n [0] n [1]",
            "",
            "low evicted n [1]",
            "low evicted; high running n [0,1]");
    assertThat(result.steps().at("/1/jobs/high/reserved/0/node").asString()).isEqualTo("n");
  }

  @Test
  void succeededPods_countTowardsTheMinimum_acrossARestart() throws IOException {
    assertThat(
            run("""
        nodes: [{name: n, gpus: 2}]
        steps:
          - submit: {name: j, count: 2, minMember: 2, requests: {gpu: 1}}
          - finish: j-0
          - restart: {}
          - finish: j-1
          - submit: {name: j, requests: {gpu: 2}}
        """)
                .summary())
        .containsExactly(
            "j running n [0] n [1]", "j running n [1]", "", "j finished", "j running n [0,1]");
  }

  @Test
  void lostMember_isReplaced_whileItsGangLives() throws IOException {
    assertThat(
            run("""
        nodes: [{name: n, count: 2, gpus: 1}]
        steps:
          - submit: {name: j, count: 2, requests: {gpu: 1}}
          - removeNode: n-0
          - addNode: {name: m, gpus: 1}
          - restart: {}
          - removeNode: n-1
          - removeNode: m
        """)
                .states())
        .containsExactly(
            "j running",
            "j waiting CAPACITY; -j-0",
            "j running",
            "",
            "j waiting CAPACITY; -j-1",
            "j evicted; -j-0");
  }

  @Test
  void protectionAndBudgets_hold_andARestartRefillsNoBudget() throws IOException {
    assertThat(
            run("""
        nodes: [{name: n, gpus: 4}]
        steps:
          - bind: {name: fact, node: n, requests: {gpu: 1}}
          - submit: {name: safe, protected: true, requests: {gpu: 1}}
          - submit: &web {name: a, labels: {app: web}, requests: {gpu: 1}}
          - submit: {<<: *web, name: b, priority: 1}
          - budget: {name: web, selector: {matchLabels: {app: web}}, allowed: 1}
          - submit: {name: x, priority: 9, requests: {gpu: 1}}
          - restart: {}
          - submit: {name: y, priority: 9, requests: {gpu: 1}}
          - removeBudget: web
        """)
                .states()
                .subList(5, 9))
        .containsExactly(
            "x running; a evicted; -a-0", "", "y waiting CAPACITY", "b evicted; y running; -b-0");
  }

  @Test
  void advance_stopsAtEachDeadline_andEndsNoJob() throws IOException {
    JsonNode steps =
        run("""
        policy: {reserveAfter: 10m}
        nodes: [{name: n, gpus: 2}]
        steps:
          - submit: {name: small, runtime: 1h30m, requests: {gpu: 1}}
          - submit: {name: big, requests: {gpu: 2}}
          - advance: 599s
          - advance: 1s
          - submit: {name: guest, runtime: 5m, requests: {gpu: 1}}
          - advance: 2d
        """)
            .steps();
    assertThat(steps.at("/2/jobs")).isEmpty();
    assertThat(steps.at("/3/jobs/big/state").asString()).isEqualTo("reserving");
    assertThat(steps.at("/4/jobs/guest/state").asString()).isEqualTo("running");
    assertThat(steps.at("/5/evicted")).hasToString("[\"guest-0\"]");
    assertThat(steps.at("/5/jobs").has("small")).isFalse();
  }

  @Test
  void queues_canBeAddedLive_andChargeOnlyBindsThatNameThem() throws IOException {
    assertThat(
            run("""
        nodes: [{name: n, gpus: 8}]
        steps:
          - policy: {queues: [{name: q, max: {gpu: 2}}]}
          - bind: {name: outside, node: n, gpus: [0, 1]}
          - bind: {name: inside, node: n, queue: q, gpus: [2]}
          - submit: {name: a, queue: q, requests: {gpu: 1}}
          - submit: {name: b, queue: q, requests: {gpu: 1}}
          - submit: {name: c, queue: other}
          - policy: {queues: [{name: q}]}
        """)
                .states()
                .subList(3, 7))
        .containsExactly(
            "a running", "b waiting QUEUE_LIMIT", "c rejected INVALID_REQUEST", "b running");
  }

  private RunResult run(String scenario) throws IOException {
    return RunResult.of(Files.writeString(folder.resolve("s.yaml"), scenario), "--json");
  }
}
