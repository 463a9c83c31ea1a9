package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** {@code /queues}, {@code /jobs} and the page, on two full nodes with a backlog. */
class StatusTest {
  private final Rig rig = new Rig(false);

  @BeforeEach
  void fillTheCluster(@TempDir Path directory) throws IOException {
    String policy =
        """
        queues:
          - name: lab
            guaranteed: {gpu: 8}
            max: {gpu: 12}
            children: [{name: text}, {name: vision}]
          - {name: web, guaranteed: {gpu: 8}}
        """;
    rig.apply(Policy.read(Files.writeString(directory.resolve("policy.yaml"), policy)));
    rig.addNodes(8, "a", "b");
    rig.show(
        rig.pod("train", 8, "queue", "lab.text", "runtime", "1h"),
        rig.pod("serve", 8, "queue", "web"));
    rig.schedule("train");
    rig.schedule("serve");
    for (String name : List.of("older", "newer", "newest")) {
      rig.show(rig.pod(name, 8, "queue", "lab.text", "runtime", "30m"));
      rig.advance(1);
    }
    rig.show(rig.pod("huge", 9, "queue", "web"));
  }

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private JsonNode get(String target) {
    return Json.tree(rig.get(target));
  }

  private List<String> names(String target) {
    return get(target).path("jobs").valueStream().map(job -> job.path("name").asString()).toList();
  }

  @Test
  void queues_giveUseAgainstGuarantees_withThoseBelowThem() {
    JsonNode queues = get("/queues?queue=lab").path("queues");

    assertThat(queues.findValuesAsString("name")).containsExactly("lab", "lab.text", "lab.vision");
    JsonNode lab = queues.get(0);
    assertThat(
            List.of(
                "/guaranteed/gpu",
                "/max/gpu",
                "/used/gpu",
                "/used/cpu",
                "/runningJobs",
                "/waitingJobs"))
        .map(key -> lab.at(key).asInt())
        .containsExactly(8000, 12000, 8000, 1000, 1, 3);
    assertThat(queues.at("/2/waitingJobs").asInt()).isZero();
  }

  @Test
  void jobs_listTheHeadOfEveryQueueFirst_andRunningOnesLast() {
    assertThat(names("/jobs"))
        .containsExactly("ml/older", "ml/huge", "ml/newer", "ml/newest", "ml/train", "ml/serve");

    JsonNode jobs = get("/jobs").path("jobs");
    assertThat(jobs.findValuesAsString("position")).containsExactly("1", "1", "2", "3");
    assertThat(jobs.at("/0/waiting").toString()).isEqualTo("[\"ml/older\"]");
    assertThat(jobs.at("/1/neverFits").asBoolean()).isTrue();
    assertThat(jobs.at("/1/reasons/0/code").asString()).isEqualTo("NEVER_FITS");
    assertThat(jobs.at("/4/pods/0/gpus")).hasSize(8);
  }

  @Test
  void expectedStart_countsSecondsFromTheAnswer_whereRunTimesAllowOne() {
    JsonNode jobs = get("/jobs?state=waiting").path("jobs");

    assertThat(jobs.findValuesAsString("expectedStart")).containsExactly("3597", "5397", "7197");
    assertThat(jobs.at("/0/expectedStartAt").asString()).isEqualTo("2026-01-01T01:00:03Z");
    assertThat(jobs.get(1).has("expectedStart")).isFalse();
    assertThat(rig.state("train")).isEqualTo("bound");

    rig.advance(600);
    assertThat(get("/jobs").at("/jobs/0/expectedStart").asInt()).isEqualTo(2997);
  }

  @Test
  void aStretchOfJobs_saysHowManyThereAre_andWhereTheNextBegins() {
    JsonNode middle = get("/jobs?queue=lab&offset=1&limit=2");

    assertThat(names("/jobs?queue=lab&offset=1&limit=2")).containsExactly("ml/newer", "ml/newest");
    assertThat(middle.path("total").asInt()).isEqualTo(4);
    assertThat(middle.at("/states/waiting").asInt()).isEqualTo(3);
    assertThat(middle.path("nextOffset").asInt()).isEqualTo(3);
    assertThat(get("/jobs?queue=lab&offset=3&limit=2").has("nextOffset")).isFalse();
    assertThat(names("/jobs?offset=99")).isEmpty();
    assertThat(names("/jobs?name=ml%2Fnew")).containsExactly("ml/newer", "ml/newest");
    assertThat(rig.get("/?queue=lab&offset=1&limit=1"))
        .contains(
            "2 to 2 of 3 waiting jobs",
            "?queue=lab&amp;offset=2&amp;limit=1#waiting",
            "<th>ml/newer</th>")
        .doesNotContain("ml/newest", "ml/huge");
  }

  @Test
  void aJobWhosePodsAreLeaving_takesNoPlace_andOneThatHasEndedIsNotListed() {
    rig.terminate("train");
    Pod served =
        new PodBuilder(rig.pods.get("serve"))
            .withNewStatus()
            .withPhase("Succeeded")
            .endStatus()
            .build();
    rig.show(served);

    assertThat(names("/jobs?state=stopping")).containsExactly("ml/train");
    assertThat(names("/jobs?name=serve")).isEmpty();
    JsonNode head = get("/jobs?queue=lab.text&limit=1").at("/jobs/0");
    assertThat(head.path("position").asInt()).isOne();
    assertThat(head.path("name").asString()).isEqualTo("ml/older");
  }

  @Test
  void refusedPods_areListedWithTheirReasons() {
    rig.show(rig.pod("typo", 1, "runtime", "soon"), rig.pod("lost", 1, "queue", "nowhere"));

    JsonNode jobs = get("/jobs?state=rejected").path("jobs");

    assertThat(names("/jobs?state=rejected")).containsExactly("ml/typo", "ml/lost");
    assertThat(jobs.at("/0/reasons/0/message").asString()).contains("soon");
    assertThat(jobs.at("/1/reasons/0/message").asString()).contains("nowhere");
    assertThat(rig.get("/")).contains("Rejected jobs", "ml/typo", "soon");
  }

  @Test
  void page_showsQueuesWaitingJobsAndCards() {
    assertThat(rig.send("GET", "/", "").contentType()).isEqualTo("text/html; charset=utf-8");
    assertThat(rig.get("/"))
        .contains(
            "<b>8</b> cards, 8 guaranteed, at most 12",
            "<b>2</b> in lab.text",
            "9 cards",
            "in 1.50 h")
        .contains("100.0% allocated", "<title>a\nml/train</title>")
        .doesNotContain("#uid");
  }

  @Test
  void page_keepsUsersNamesAsText_andLoadsNothing() {
    String markup = "\"><img src=x>";
    Pod pod = rig.pod("odd", 1, "queue", markup, "gang", markup, "min-member", "2");
    rig.show(pod);

    assertThat(rig.get("/?name=%22%3E%3Cimg"))
        .contains(
            "ml/&quot;&gt;&lt;img src=x&gt;", "value=\"&quot;&gt;&lt;img\"", "default-src 'none'")
        .doesNotContain("<img", "<script", "http://", "https://");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "/jobs?limit=1001 | 400 | limit is \"1001\"; use a whole number from 0 to 1000",
        "/jobs?offset=-1 | 400 | offset is \"-1\"",
        "/jobs?offset=99999999999 | 400 | offset is \"99999999999\"",
        "/jobs?state=pending | 400 | use any of waiting,reserving,rejected,running",
        "/jobs?limit=1&limit=2 | 400 | limit is given twice",
        "/queues?limit=1 | 400 | no parameter \"limit\" here; use queue",
        "/jobs?queue=la | 404 | there is no queue \"la\"",
        "/?queue=text | 404 | use a full name"
      })
  void badQuery_isRefusedWithItsRemedy(String target, int status, String message) {
    assertThat(rig.send("GET", target, "").status()).isEqualTo(status);
    assertThat(rig.get(target)).contains(message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"/", "/queues", "/jobs"})
  void onlyTheLeaderAnswers_andOnlyToReads(String path) {
    assertThat(rig.send("POST", path, "").status()).isEqualTo(405);
    rig.leading = false;
    assertThat(rig.send("GET", path, "").status()).isEqualTo(503);
  }
}
