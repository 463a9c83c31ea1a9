package dev.berth.benchmarks;

import com.netflix.fenzo.ConstraintEvaluator;
import com.netflix.fenzo.TaskRequest;
import com.netflix.fenzo.VMTaskFitnessCalculator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A pod as Fenzo takes it. Whatever is unused is null, which is Fenzo's quickest path. */
final class FenzoTask implements TaskRequest {
  final Shape shape;

  private final String name;
  private final double cores;
  private final double mebibytes;
  private final @Nullable Map<String, Double> scalars;
  private @Nullable AssignedResources assigned;

  FenzoTask(String name, Shape shape) {
    this.name = name;
    this.shape = shape;
    this.cores = (double) shape.millicores() / 1000;
    this.mebibytes = (double) shape.bytes() / (1 << 20);
    this.scalars = shape.gpus() == 0 ? null : Map.of(FenzoOffer.GPU, (double) shape.gpus());
  }

  @Override
  public String getId() {
    return name;
  }

  @Override
  public String taskGroupName() {
    return "default";
  }

  @Override
  public double getCPUs() {
    return cores;
  }

  @Override
  public double getMemory() {
    return mebibytes;
  }

  @Override
  public double getNetworkMbps() {
    return 0;
  }

  @Override
  public double getDisk() {
    return 0;
  }

  @Override
  public int getPorts() {
    return 0;
  }

  @Override
  public @Nullable Map<String, Double> getScalarRequests() {
    return scalars;
  }

  @Override
  public @Nullable Map<String, NamedResourceSetRequest> getCustomNamedResources() {
    return null;
  }

  @Override
  public @Nullable List<? extends ConstraintEvaluator> getHardConstraints() {
    return null;
  }

  @Override
  public @Nullable List<? extends VMTaskFitnessCalculator> getSoftConstraints() {
    return null;
  }

  @Override
  public void setAssignedResources(AssignedResources resources) {
    assigned = resources;
  }

  @Override
  public @Nullable AssignedResources getAssignedResources() {
    return assigned;
  }
}
