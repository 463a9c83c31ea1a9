package dev.berth.cli;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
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

  @Test
  void gangsWithoutCards_followTheScores() throws IOException {
    JsonNode pods =
        run("""
        nodes: [{name: a, count: 3, allocatable: {cpu: 8, memory: 32Gi, pods: 110}}]
        steps:
          - submit: {name: t, count: 30}
          - submit: {name: u, count: 30, minMember: 1}
        """)
            .steps();
    for (String job : List.of("/0/jobs/t/pods", "/1/jobs/u/pods")) {
      assertThat(
              pods.at(job)
                  .valueStream()
                  .collect(groupingBy(pod -> pod.get("node").asString(), counting())))
          .isEqualTo(Map.of("a-0", 10L, "a-1", 10L, "a-2", 10L));
    }
    assertThat(
            run("""
        policy: {scores: [{name: leastAllocated}]}
        nodes: [{name: a, count: 3, allocatable: {cpu: 8, memory: 32Gi}}]
        steps:
          - bind: {name: x, node: a-0, requests: {cpu: 4, memory: 16Gi}}
          - submit: {name: t, count: 3, requests: {cpu: 1, memory: 1Gi}}
        """)
                .summary())
        .endsWith("t running a-1 a-1 a-2");
  }

  @Test
  void ofEqualVictims_theYoungestGoes() throws IOException {
    assertThat(
            run("""
        nodes: [{name: a, gpus: 8}]
        steps:
          - submit: {name: old, requests: {gpu: 4}}
          - advance: 10h
          - submit: {name: young, requests: {gpu: 4}}
          - submit: {name: hi, priority: 1, requests: {gpu: 4}}
        """)
                .states())
        .endsWith("hi running; young evicted; -young-0");
  }

  @Test
  void overrunningGuest_isEvicted_afterARestartToo() throws IOException {
    assertThat(
            run("""
        policy: {reserveAfter: 10m}
        nodes: [{name: a, gpus: 8}]
        steps:
          - submit: {name: long, runtime: 60m, requests: {gpu: 4}}
          - submit: {name: big, requests: {gpu: 8}}
          - advance: 10m
          - submit: {name: guest, runtime: 10m, requests: {gpu: 2}}
          - restart: {}
          - advance: 55m
          - finish: long
        """)
                .states())
        .endsWith("guest running", "", "guest evicted; -guest-0", "long finished; big running");
  }

  @Test
  void jobAtItsQueuesMaximum_keepsNoNodeFromOtherQueues() throws IOException {
    RunResult result =
        run(
            """
        policy: {reserveAfter: 1m, queues: [{name: cap, max: {gpu: 8}}, {name: other}]}
        nodes: [{name: n, count: 2, gpus: 8}]
        steps:
          - submit: {name: x, requests: {gpu: 8}}
          - submit: {name: r, queue: cap, requests: {gpu: 8}}
          - finish: x
          - submit: {name: r2, queue: cap, requests: {gpu: 8}}
          - advance: 2m
          - submit: {name: o, queue: other, requests: {gpu: 8}}
        """);
    assertThat(result.states()).endsWith("r2 waiting QUEUE_LIMIT", "", "o running");
    assertThat(result.summary()).endsWith("o running n-0 [0,1,2,3,4,5,6,7]");
  }

  @Test
  void jobAtItsQueuesMaximum_holdsNoNode_evenWhereItOutranksAnotherHold() throws IOException {
    Files.writeString(
        folder.resolve("cells.yaml"),
        """
        physicalCluster:
          cellTypes:
            NODE: {childCellType: G, childCellNumber: 8, isNodeLevel: true}
            RACK: {childCellType: NODE, childCellNumber: 2}
          physicalCells: [{cellType: RACK, cellChildren: [{cellAddress: n1}, {cellAddress: n2}]}]
        virtualClusters: {red: {virtualCells: [{cellType: RACK, cellNumber: 1}]}}
        """);
    RunResult result =
        run(
            """
        policy:
          reserveAfter: 1m
          cells: cells.yaml
          queues: [{name: q, guaranteed: {gpu: 16}}, {name: cap, max: {gpu: 8}}]
        steps:
          - submit: {name: x, tenant: red, requests: {gpu: 8}}
          - submit: {name: r, tenant: red, queue: cap, requests: {gpu: 8}}
          - finish: x
          - submit: {name: wide, queue: q, count: 2, requests: {gpu: 8}}
          - submit: {name: r2, tenant: red, queue: cap, requests: {gpu: 8}}
          - advance: 2m
        """);
    assertThat(result.states())
        .contains("r2 waiting guaranteed QUEUE_LIMIT")
        .noneMatch(step -> step.contains("r2 reserving"));
  }

  @Test
  void extraThatFitsNoNode_isNotSaidOfItsGang() throws IOException {
    JsonNode job =
        run("""
        nodes: [{name: a, gpus: 4}]
        steps:
          - submit: {name: e, minMember: 1, members: [{requests: {gpu: 8}}, {requests: {gpu: 1}}]}
        """)
            .steps()
            .at("/0/jobs/e");
    assertThat(job.get("state").asString()).isEqualTo("running");
    assertThat(job.at("/reasons/0/message").asString())
        .startsWith(
            "runs, but its extras would not fit today's nodes even if they were empty; as things stand, 1/2 ");
  }

  @Test
  void labelThatResemblesALevel_isALevelToo() throws IOException {
    assertThat(
            run("""
        policy: {levels: [rack]}
        steps:
          - submit: {name: a, within: track}
          - addNode: {name: n, labels: {track: t}}
        """)
                .states())
        .endsWith("a running");
  }

  @Test
  void safeSku_ofCardsWithoutAModel_hasAType() throws IOException {
    JsonNode steps =
        run("nodes: [{name: n, gpus: 2, allocatable: {cpu: 8}}]\nsteps: [audit: {}]").steps();
    assertThat(steps.at("/0/safeSkus/0/cardType").asString()).isEqualTo("unnamed");
  }

  private RunResult run(String scenario) throws IOException {
    return RunResult.of(Files.writeString(folder.resolve("s.yaml"), scenario), "--json");
  }

  @Test
  void segmentsAndGroups_keepToTheirRacks() throws IOException {
    assertThat(
            run("""
        policy: {levels: [rack]}
        nodes:
          - {name: a, count: 3, gpus: 1, labels: {rack: a}}
          - {name: b, count: 2, gpus: 1, labels: {rack: b}}
          - {name: c, count: 2, gpus: 1, labels: {rack: c}}
        steps:
          - submit: {name: j, count: 4, requests: {gpu: 1}, segments: [{size: 2, within: rack}]}
          - submit:
              name: k
              members:
                - {role: leader, group: g, within: rack, requests: {gpu: 1}}
                - {role: worker, count: 2, group: g, within: rack, requests: {gpu: 1}}
        """)
                .summary())
        .containsExactly(
            "j running b-0 [0] b-1 [0] c-0 [0] c-1 [0]", "k running a-0 [0] a-1 [0] a-2 [0]");
  }

  @Test
  void aSegmentsMistypedLevel_isNamed() throws IOException {
    assertThat(
            run("""
        policy: {levels: [rack]}
        nodes: [{name: a, gpus: 2, labels: {rack: a}}]
        steps:
          - submit: {name: j, count: 2, requests: {gpu: 1}, segments: [{size: 2, within: rakc}]}
        """)
                .err())
        .contains("rakc", "rack");
  }
}
