package dev.berth.cluster;

import static dev.berth.cluster.TestPod.pod;
import static dev.berth.cluster.Workloads.deployment;
import static dev.berth.cluster.Workloads.job;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Claims that the real volume controller binds. */
final class VolumesTest extends ClusterTestBase {
  @Test
  void boundZonalVolume_takesItsPodToItsZone() {
    createNodes("west", 5);
    createNodes("east", 1);
    createClaimAndVolume("Immediate", "pool", "east");
    shippedPair();

    create(pod("worker").gpus(8).gang("g", 2), pod("reader").gpus(8).gang("g", 2).mounts("data"));

    awaitBound("worker", "reader");
    assertThat(Pods.node(read("reader"))).isEqualTo("east0");
  }

  @Test
  void urgentPodWithALocalVolume_evictsOnlyOnItsNode() {
    createNodes("n", 4);
    shippedPair();
    // The oldest pod would otherwise be the last choice.
    for (int i = 0; i < 4; i++) {
      create(pod("minor-" + i).gpus(8).onlyOn(TestNode.HOSTNAME, "n" + i));
      awaitBound("minor-" + i);
    }
    createClaimAndVolume("WaitForFirstConsumer", TestNode.HOSTNAME, "n1");

    create(pod("major").gpus(8).urgent().mounts("data"));

    assertThat(awaitBound("major")).map(Pods::node).containsExactly("n1");
    assertThat(kubelet.evicted()).containsExactly("minor-1");
  }

  @Test
  void gangWithAMissingClaim_startsNobodyAndEvictsNobody_untilItComes() {
    createNodes("n", 3);
    shippedPair();
    create(deployment(3, pod("minor").gpus(8)));
    awaitRunning("minor", 3);

    create(
        job(1, pod("reader").gpus(8).gang("g", 3).urgent().mounts("data")),
        job(2, pod("worker").gpus(8).gang("g", 3).urgent()));
    awaitWaiting("reader", 1, "VOLUME", "data", "does not exist");
    awaitWaiting("worker", 2, "VOLUME", "data", "does not exist");
    catchUp();
    assertThat(kubelet.everBound("worker")).isEmpty();
    assertThat(kubelet.evicted()).isEmpty();

    createClaimAndVolume("WaitForFirstConsumer", "pool", "n");
    awaitRunning("reader", 1);
    awaitRunning("worker", 2);
  }

  /** Creates the claim "data", and one volume for it that only the nodes with this label reach. */
  private void createClaimAndVolume(String bindingMode, String label, String value) {
    apply(
        """
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: %1$s}
        provisioner: kubernetes.io/no-provisioner
        volumeBindingMode: %2$s
        ---
        apiVersion: v1
        kind: PersistentVolume
        metadata: {name: %1$s}
        spec:
          storageClassName: %1$s
          capacity: {storage: 1Gi}
          accessModes: [ReadWriteOnce]
          local: {path: /data}
          nodeAffinity:
            required:
              nodeSelectorTerms: [{matchExpressions: [{key: %3$s, operator: In, values: ["%4$s"]}]}]
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec:
          storageClassName: %1$s
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: 1Gi}}
        """
            .formatted(namespace, bindingMode, label, value));
  }
}
