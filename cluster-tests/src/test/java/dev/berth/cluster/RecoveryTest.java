package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Berth carries on after a crash, a change of leader or a dead connection, and gives no card twice.
 */
class RecoveryTest extends ClusterTestBase {
  private static final int NODES = 8;
  private static final int CARDS = NODES * 8;

  @ParameterizedTest(name = "direct binding: {0}")
  @ValueSource(booleans = {true, false})
  void killedInTheMiddleOfBinding_finishesTheGangBeforeAnyRival(boolean direct) {
    createNodes("n", NODES);
    Berth berth = startPair(Pair.Options.shipped().withDirectBinding(direct)).berth();
    AdmissionRule rule = beginBindingTheFirstGang();
    berth.kill();
    createGang("rival", CARDS / 2);
    Map<String, Pod> before = bound();
    assertThat(before).as("pods bound at the kill").hasSizeBetween(1, CARDS - 1);

    rule.lift();
    berth.start();
    awaitAllCardsHeldBy("first");
    before.forEach((name, pod) -> assertThat(Pods.cards(read(name))).isEqualTo(Pods.cards(pod)));
    awaitEvent("Pod", "rival-0", "gpu");

    remove(names("first", CARDS));
    awaitBound(names("rival", CARDS / 2));
    assertThat(kubelet.evicted()).isEmpty();
  }

  @ParameterizedTest(name = "direct binding: {0}")
  @ValueSource(booleans = {true, false})
  void leaderChangeInTheMiddleOfBinding_onlyTheLeadersBerthActs(boolean direct) {
    createNodes("n", NODES);
    List<Pair> pairs = startLeaderAndStandby(Pair.Options.shipped().withDirectBinding(direct));
    Berth old = pairs.get(0).berth();
    Berth standby = pairs.get(1).berth();
    AdmissionRule rule = beginBindingTheFirstGang();
    assertThat(standby.metric("berth_active")).isZero();
    // The old Berth stays up, with its plans, and has to notice by itself.
    pairs.get(0).scheduler().terminate();
    createGang("rival", CARDS / 2);
    rule.lift();

    awaitAllCardsHeldBy("first");
    Await.until("the standby leads", () -> standby.metric("berth_active") == 1);
    assertThat(old.metric("berth_active")).isZero();
    double oldWakes = old.metric("berth_wakes_total");

    remove(names("first", CARDS));
    awaitBound(names("rival", CARDS / 2));
    assertThat(standby.metric("berth_binds_total", "bound")).isGreaterThanOrEqualTo(CARDS / 2.0);
    assertThat(old.metric("berth_wakes_total")).isEqualTo(oldWakes);
    assertThat(kubelet.evicted()).isEmpty();
  }

  @Test
  void silentConnectionsToTheApiServer_areReplaced() throws IOException {
    URI server = URI.create(client.getMasterUrl().toString());
    try (Relay relay = new Relay(server.getPort())) {
      // Only Berth goes through the relay, so its kube-scheduler keeps the Lease.
      Path kubeconfig =
          Disk.write(
              Disk.newDirectory("relayed").resolve("kubeconfig"),
              Disk.edit(
                  Disk.read(plane.serviceAccountKubeconfig()),
                  server.getAuthority(),
                  Loopback.HOST + ":" + relay.port()));
      startPair(Pair.Options.shipped().withBerthArgument("--kubeconfig=" + kubeconfig));
      create(node("old").gpus(8));
      create(pod("before").gpus(8));
      awaitBound("before");

      relay.silence();
      create(node("new").gpus(8));
      create(pod("after").gpus(8));

      assertThat(awaitBound("after")).map(Pods::node).containsExactly("new");
    }
  }

  /**
   * The last member's binding is refused, so the gang is incomplete however fast the rest is bound.
   */
  private AdmissionRule beginBindingTheFirstGang() {
    AdmissionRule rule = AdmissionRule.againstBinding(namespace, "first-" + (CARDS - 1));
    createGang("first", CARDS);
    Await.until("binding begins", () -> !kubelet.everBound().isEmpty());
    return rule;
  }

  private void createGang(String name, int size) {
    for (String member : names(name, size)) {
      create(pod(member).gpus(1).gang(name, size));
    }
  }

  private void awaitAllCardsHeldBy(String gang) {
    List<Pod> members = awaitBound(names(gang, CARDS));
    assertThat(members.stream().flatMap(pod -> Pods.cards(pod).stream()))
        .hasSize(CARDS)
        .doesNotHaveDuplicates();
    assertThat(bound()).hasSize(CARDS);
  }

  private static String[] names(String gang, int size) {
    return IntStream.range(0, size).mapToObj(i -> gang + "-" + i).toArray(String[]::new);
  }
}
