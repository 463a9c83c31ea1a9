package dev.berth.cluster;

import static dev.berth.cluster.TestNode.node;
import static dev.berth.cluster.TestPod.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Berth keeps nothing but what it stores with the pods, and no card is ever given twice. */
class RecoveryTest extends ClusterTestBase {
  private static final int NODES = 8;
  private static final int CARDS = NODES * 8;

  @Test
  void killedInTheMiddleOfBinding_finishesTheGangBeforeAnyRival() {
    createNodes();
    Berth berth = startPair(Pair.Options.shipped()).berth();
    beginBindingTheFirstGang();
    berth.kill();
    createGang("rival", CARDS / 2);
    Map<String, Pod> before = bound();
    assertThat(before).as("pods bound at the kill").hasSizeBetween(1, CARDS - 1);

    createVolume();
    berth.start();
    awaitAllCardsHeldBy("first");
    before.forEach((name, pod) -> assertThat(Pods.cards(read(name))).isEqualTo(Pods.cards(pod)));
    awaitEvent("Pod", "rival-0", "gpu");

    remove(names("first", CARDS));
    awaitBound(names("rival", CARDS / 2));
    assertThat(kubelet.evicted()).isEmpty();
  }

  @Test
  void leaderChangeInTheMiddleOfBinding_onlyTheLeadersBerthActs() {
    createNodes();
    List<Pair> pairs = startLeaderAndStandby(Pair.Options.shipped());
    Berth old = pairs.get(0).berth();
    Berth standby = pairs.get(1).berth();
    beginBindingTheFirstGang();
    assertThat(standby.metric("berth_active")).isZero();
    // The old Berth stays up, with its plans, and has to notice by itself.
    pairs.get(0).scheduler().terminate();
    createGang("rival", CARDS / 2);
    createVolume();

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

  private void createNodes() {
    IntStream.range(0, NODES).forEach(i -> create(node("n" + i).gpus(8)));
  }

  /** The last member lacks its volume, so the gang is incomplete however fast the rest is bound. */
  private void beginBindingTheFirstGang() {
    for (String member : names("first", CARDS - 1)) {
      create(pod(member).gpus(1).gang("first", CARDS));
    }
    create(
        pod("first-" + (CARDS - 1))
            .gpus(1)
            .gang("first", CARDS)
            .spec("volumes: [{name: data, persistentVolumeClaim: {claimName: late}}]"));
    Await.until("binding begins", () -> !kubelet.everBound().isEmpty());
  }

  private void createVolume() {
    apply(
        """
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: late-%1$s}
        spec:
          capacity: {storage: 1Gi}
          accessModes: [ReadWriteOnce]
          hostPath: {path: /data}
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: late
          annotations: {pv.kubernetes.io/bind-completed: "yes"}
        spec:
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: 1Gi}}
          volumeName: late-%1$s
        """
            .formatted(namespace));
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
