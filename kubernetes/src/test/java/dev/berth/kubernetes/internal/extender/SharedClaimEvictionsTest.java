package dev.berth.kubernetes.internal.extender;

import static dev.berth.kubernetes.internal.extender.DeviceCluster.cards;
import static dev.berth.kubernetes.internal.extender.DeviceCluster.sharing;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.formats.config.Policy;
import dev.berth.kubernetes.internal.sync.Settings;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Quantity;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A claim's devices come free only when all its pods have gone. */
final class SharedClaimEvictionsTest {
  private static final String[] ELASTIC = {"gang", "g", "min-member", "1"};

  private final DeviceCluster cluster = new DeviceCluster(Settings.Mode.EXTENDER);
  private final Rig rig = cluster.rig;

  @TempDir Path folder;

  @BeforeEach
  void addClaim() {
    cluster.addNodes(4, "a");
    cluster.claim("common", cards(2));
  }

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private void queues(String queues) throws IOException {
    rig.policy = Policy.read(Files.writeString(folder.resolve("p.yaml"), "queues: " + queues));
    rig.restart();
  }

  private void show(String name, int priority, String... annotations) {
    Pod pod = sharing(rig.pod(name, 0, annotations), "common");
    pod.getSpec().setPriority(priority);
    rig.show(pod);
  }

  private void run(String name, int priority, String... annotations) {
    show(name, priority, annotations);
    cluster.schedule(name);
  }

  private void showUrgent(int count, String... annotations) {
    Pod pod = cluster.claiming(rig.pod("urgent", 0, annotations), cards(count));
    pod.getSpec().setPriority(100);
    rig.show(pod);
  }

  private List<String> evicted() {
    return rig.callsTo("eviction").stream()
        .map(call -> call.path().split("/", -1)[5])
        .distinct()
        .toList();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void allPodsGoInOneRound_andNoReplacementJoins(boolean elasticGang) {
    String[] annotations = elasticGang ? ELASTIC : new String[0];
    List<String> pods = List.of("x", "y", "z");
    pods.forEach(name -> run(name, 0, annotations));

    showUrgent(4);

    assertThat(evicted()).containsExactlyInAnyOrderElementsOf(pods);
    for (String name : pods) {
      show(name + "2", 0, annotations);
      cluster.assertWaits(name + "2", "is being released");
      rig.terminate(name);
      rig.delete(name);
    }
    cluster.clear("common");
    assertThat(cluster.schedule("urgent")).isEqualTo("a");
    assertThat(evicted()).hasSize(3);
  }

  @Test
  void guarantee_takesTheClaimFromSeveralQueues() throws IOException {
    queues("[{name: red}, {name: blue}, {name: own, guaranteed: {gpu: 4}}]");
    run("x", 500, "queue", "red");
    run("y", 500, "queue", "red");
    run("z", 500, "queue", "blue");

    showUrgent(4, "queue", "own");

    assertThat(evicted()).containsExactlyInAnyOrder("x", "y", "z");
  }

  @Test
  void podThatOutranksThePreemptor_keepsTheClaim_andIsNamed() {
    run("x", 0);
    run("y", 500);

    showUrgent(4);

    cluster.assertWaits("urgent", "PROTECTED", "ml/x shares ResourceClaim \"common\" with ml/y,");
    assertThat(evicted()).isEmpty();
    rig.terminate("y");
    rig.advance(1);
    assertThat(evicted()).containsExactly("x");
  }

  @Test
  void planForAPodOfTheClaim_isGivenUpWithIt() {
    run("x", 0);
    show("planned", 0);
    assertThat(rig.filter("planned", "a")).isEqualTo("a");

    showUrgent(4);

    assertThat(evicted()).containsExactly("x");
    assertThat(rig.bind("planned", "a")).isNotEmpty();
    cluster.assertWaits("planned", "is being released");
  }

  @Test
  void refusedEviction_opensTheClaimAgain() {
    run("x", 0);
    run("y", 0);
    rig.status = call -> call.path().contains("/y/eviction") ? 403 : 200;

    showUrgent(4);

    assertThat(evicted()).isEmpty();
    run("z", 0);
    assertThat(cluster.reservedFor("common")).containsExactly("x", "y", "z");
  }

  @Test
  void maximum_isFreedOnlyOnceAllItsPodsOfTheClaimHaveGone() throws IOException {
    queues("[{name: red, max: {gpu: 2}}, {name: blue}]");
    run("holder", 0, "queue", "blue");
    run("x", 0, "queue", "red");
    run("y", 0, "queue", "red");

    showUrgent(1, "queue", "red");

    assertThat(evicted()).containsExactlyInAnyOrder("x", "y");
    for (Runnable step :
        List.<Runnable>of(
            () -> {}, () -> rig.terminate("x"), () -> rig.terminate("y"), () -> rig.delete("x"))) {
      step.run();
      cluster.assertWaits("urgent", "WAITING_FOR_VICTIMS");
      assertThat(rig.get("/metrics")).contains("kind=\"used\",queue=\"red\"} 2.0");
    }
    rig.delete("y");
    assertThat(cluster.schedule("urgent")).isEqualTo("a");
  }

  private static Pod urgent(Pod pod) {
    pod.getSpec().setPriority(100);
    return pod;
  }

  private Pod withCpu(String name, String cpu) {
    Pod pod = sharing(rig.pod(name, 0), "common");
    pod.getSpec().getContainers().get(0).getResources().getRequests().put("cpu", new Quantity(cpu));
    return pod;
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void gangThatJoinsAClaim_doesNotEvictItForFurtherDevices(boolean onePod) {
    run("x", 0);
    cluster.claim("more", cards(3));
    if (onePod) {
      rig.show(urgent(sharing(rig.pod("urgent", 0), "common", "more")));
    } else {
      String[] gang = {"gang", "g", "min-member", "2"};
      rig.show(urgent(sharing(rig.pod("urgent", 0, gang), "common")));
      rig.show(urgent(sharing(rig.pod("peer", 0, gang), "more")));
    }

    assertThat(evicted()).isEmpty();
  }

  @Test
  void gangThatJoinsAClaim_evictsThoseWhoseDevicesItCanUse() {
    cluster.show("y", cards(2));
    cluster.schedule("y");
    rig.advance(5);
    run("x", 0);
    cluster.claim("more", cards(2));

    rig.show(urgent(sharing(rig.pod("urgent", 0), "common", "more")));

    assertThat(evicted()).containsExactly("y");
    rig.delete("y");
    cluster.clear("y");
    assertThat(cluster.schedule("urgent")).isEqualTo("a");
    assertThat(cluster.reservedFor("common")).containsExactly("x", "urgent");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void preemptorThatEvictsTheClaimsLastPod_keepsItsRoomAndItsTurn(boolean cleared) {
    rig.show(withCpu("x", "30"));
    cluster.schedule("x");
    rig.show(withCpu("older", "30"), urgent(withCpu("urgent", "30")));

    assertThat(evicted()).containsExactly("x");
    cluster.assertWaits("urgent", "WAITING_FOR_VICTIMS");
    rig.terminate("x");
    cluster.assertWaits("urgent", "WAITING_FOR_VICTIMS");
    rig.delete("x");
    if (cleared) {
      cluster.clear("common");
    }
    assertThat(cluster.schedule("urgent")).isEqualTo("a");
    assertThat(evicted()).containsExactly("x");
  }

  @Test
  void higherPriority_hasTheFirstTurnAtAClaim() {
    rig.show(withCpu("hopeless", "999"));
    show("later", 0);
    cluster.assertWaits("later", "the turn of ml/hopeless");

    show("urgent", 100);
    assertThat(cluster.schedule("urgent")).isEqualTo("a");
  }
}
