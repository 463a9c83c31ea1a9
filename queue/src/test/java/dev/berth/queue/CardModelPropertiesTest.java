package dev.berth.queue;

import static dev.berth.queue.Cluster.queue;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.SearchMode;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.statistics.Statistics;

/** Guarantees by model against every set of victims and every placement, on small clusters. */
class CardModelPropertiesTest {
  private static final List<String> MODELS = List.of("H100", "A100", "T4");
  private static final int CARDS = 4;

  private record Resident(String name, int queue, int node, int cards) {}

  /** Queue 0 asks. Guarantees and maximums are by queue and model. */
  @SuppressWarnings("ArrayRecordComponent") // Scenes are never compared.
  private record Scene(
      int[] models,
      int[][] guaranteed,
      int[] max,
      List<Resident> residents,
      int members,
      int cardsEach,
      int onlyModel) {
    int held(List<Resident> pods, int queue, int model) {
      return pods.stream()
          .filter(pod -> pod.queue() == queue && models[pod.node()] == model)
          .mapToInt(Resident::cards)
          .sum();
    }

    /** With the largest put back, each giver is still over its guarantee in the model. */
    boolean mayGo(List<Resident> victims) {
      return victims.stream()
          .allMatch(
              victim -> {
                int model = models[victim.node()];
                int largest =
                    victims.stream()
                        .filter(
                            other ->
                                other.queue() == victim.queue() && models[other.node()] == model)
                        .mapToInt(Resident::cards)
                        .max()
                        .orElseThrow();
                return victim.queue() > 0
                    && held(residents, victim.queue(), model)
                            - held(victims, victim.queue(), model)
                            + largest
                        > guaranteed[victim.queue()][model];
              });
    }

    boolean fits(List<Resident> victims, int[] limits) {
      int room = 0;
      for (int model = 0; model < MODELS.size(); model++) {
        int here = 0;
        for (int node = 0; node < models.length; node++) {
          int at = node;
          int used =
              residents.stream()
                  .filter(pod -> pod.node() == at && !victims.contains(pod))
                  .mapToInt(Resident::cards)
                  .sum();
          here +=
              models[node] == model && (onlyModel < 0 || onlyModel == model)
                  ? (CARDS - used) / cardsEach
                  : 0;
        }
        room += Math.min(here, Math.max(0, limits[model] - held(residents, 0, model)) / cardsEach);
      }
      return room >= members;
    }

    boolean hasReclaim() {
      return fits(residents.stream().filter(pod -> pod.queue() > 0).toList(), guaranteed[0])
          && Sets.powerSet(Set.copyOf(residents)).stream()
              .map(List::copyOf)
              .anyMatch(victims -> mayGo(victims) && fits(victims, guaranteed[0]));
    }
  }

  @Property(seed = "18", tries = 1000)
  void aGangStartsWheneverTheRulesAllow_andTakesOnlyBorrowers(@ForAll long seed) {
    Scene scene = scene(new Random(seed));
    Cluster cluster = clusterOf(scene);
    GpuClaim claim = GpuClaim.whole(scene.cardsEach());
    claim = scene.onlyModel() < 0 ? claim : claim.withModels(MODELS.get(scene.onlyModel()));

    cluster.submit(
        Gang.builder("j")
            .queue("q0")
            .members(scene.members(), Pod.builder("j").gpuClaim(claim).build()));

    boolean free = scene.fits(List.of(), scene.max());
    List<Resident> victims =
        scene.residents().stream().filter(pod -> cluster.evicted.contains(pod.name())).toList();
    boolean runs = cluster.state("j") == GangStatus.State.RUNNING;
    assertThat(runs).as("%s", cluster.status("j").reasons()).isEqualTo(free || scene.hasReclaim());
    assertThat(scene.mayGo(victims)).as("%s", victims).isTrue();
    assertThat(victims.isEmpty()).isEqualTo(free || !runs);
    victims.forEach(
        spared ->
            assertThat(
                    scene.fits(
                        victims.stream().filter(other -> !other.equals(spared)).toList(),
                        scene.guaranteed()[0]))
                .as("%s is needless", spared)
                .isFalse());
    int[] limits =
        !victims.isEmpty() || scene.fits(List.of(), scene.guaranteed()[0])
            ? scene.guaranteed()[0]
            : scene.max();
    for (int model = 0; model < MODELS.size(); model++) {
      assertThat(cluster.usage("q0").used().get(Resource.gpu(MODELS.get(model))) / Gpu.WHOLE)
          .isLessThanOrEqualTo(Math.max(limits[model], scene.held(scene.residents(), 0, model)));
    }
    Statistics.collect(
        victims.isEmpty()
            ? 0
            : victims.stream().map(pod -> scene.models()[pod.node()]).distinct().count() > 1
                ? 2
                : 1);
    Statistics.coverage(
        seen ->
            Stream.of(0, 1, 2).forEach(models -> seen.check(models).count(count -> count > 10)));
  }

  private static Scene scene(Random random) {
    int[] models = random.ints(3 + random.nextInt(3), 0, MODELS.size()).toArray();
    int[][] guaranteed = new int[3][];
    Arrays.setAll(guaranteed, queue -> random.ints(MODELS.size(), 0, queue == 0 ? 6 : 3).toArray());
    int[] max = Arrays.stream(guaranteed[0]).map(own -> own + random.nextInt(4)).toArray();
    List<Resident> residents = new ArrayList<>();
    for (int node = 0; node < models.length; node++) {
      for (int left = CARDS - random.nextInt(2); left > 0 && residents.size() < 12; ) {
        int cards = 1 + random.nextInt(left);
        residents.add(
            new Resident(
                "r" + residents.size(),
                random.nextInt(8) == 0 ? 0 : 1 + random.nextInt(2),
                node,
                cards));
        left -= cards;
      }
    }
    return new Scene(
        models,
        guaranteed,
        max,
        residents,
        1 + random.nextInt(4),
        1 + random.nextInt(2),
        Math.max(-1, random.nextInt(9) - 6));
  }

  /** Every node gets its model only once its pods run. */
  private static Cluster clusterOf(Scene scene) {
    Queue.Builder[] queues = new Queue.Builder[3];
    for (int queue = 0; queue < queues.length; queue++) {
      queues[queue] = queue("q" + queue);
      for (int model = 0; model < MODELS.size(); model++) {
        String name = "gpu/" + MODELS.get(model);
        if (scene.guaranteed()[queue][model] > 0) {
          queues[queue].guaranteed(name, "" + scene.guaranteed()[queue][model]);
        }
        queues[0].max(name, "" + scene.max()[model]);
      }
    }
    Cluster cluster = new Cluster(queues);
    cluster.dispatcher.setProfile(Profile.standard().withSearchMode(SearchMode.SELF_CHECK));
    for (int node = 0; node < scene.models().length; node++) {
      cluster.dispatcher.putNode(CardModelsTest.node("n" + node, CARDS, "unknown"));
    }
    scene
        .residents()
        .forEach(
            pod ->
                cluster.submit(
                    Cluster.job(pod.name(), "q" + pod.queue(), pod.cards())
                        .allowedNodes(List.of("n" + pod.node()))));
    for (int node = 0; node < scene.models().length; node++) {
      cluster.dispatcher.putNode(
          CardModelsTest.node("n" + node, CARDS, MODELS.get(scene.models()[node])));
    }
    return cluster;
  }
}
