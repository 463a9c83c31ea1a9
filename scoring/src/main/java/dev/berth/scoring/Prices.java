package dev.berth.scoring;

import dev.berth.core.model.GpuClaim;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What room on a node is worth to a workload: more where the cluster has little of it. */
final class Prices {
  private static final int MAX_SHAPES = 64;

  private record Priced(Demand demand, GpuClaim claim, double price) {}

  private final List<Priced> shapes = new ArrayList<>();

  Prices(List<Demand> workload, List<Vacancy> nodes) {
    Map<Demand, Integer> counts = new LinkedHashMap<>();
    workload.forEach(demand -> counts.merge(demand, 1, Integer::sum));
    List<Map.Entry<Demand, Integer>> ranked = new ArrayList<>(counts.entrySet());
    ranked.sort(Map.Entry.<Demand, Integer>comparingByValue().reversed());
    double free = nodes.stream().mapToDouble(Vacancy::totalRoom).sum();
    for (Map.Entry<Demand, Integer> entry : ranked) {
      Demand demand = entry.getKey();
      GpuClaim claim = demand.claim();
      if (claim != null && shapes.size() < MAX_SHAPES) {
        double supply = nodes.stream().mapToDouble(node -> usable(node, demand, claim)).sum();
        double scarcity = (1000 + free) / (1000 + supply);
        double weight = (claim.count() > 1 ? 4.0 : 1.0) * entry.getValue() / workload.size();
        shapes.add(new Priced(demand, claim, weight * scarcity * scarcity));
      }
    }
  }

  double worth(Vacancy node) {
    double sum = 0;
    int room = node.totalRoom();
    for (Priced shape : shapes) {
      double usable = usable(node, shape.demand, shape.claim);
      sum += usable > 0 ? shape.price * (room + 0.3 * usable) : 0;
    }
    return sum;
  }

  private static double usable(Vacancy node, Demand demand, GpuClaim claim) {
    int seats = 0;
    int size = 0;
    for (int index = 0; index < node.indices(); index++) {
      if (node.takes(index, claim)) {
        size = claim.costOn(node.card(index));
        seats += node.room(index) / size;
      }
    }
    int slots = seats / claim.count();
    double byCpu = (node.cpu + 1.0) / (demand.cpu() + 1.0);
    double pods = Math.min(slots, Math.min(byCpu, (node.memory + 1.0) / (demand.memory() + 1.0)));
    return pods < 1 ? 0 : pods * size * claim.count();
  }
}
