package dev.berth.benchmarks;

import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;

/**
 * What a pod asks for. Cards are whole, since Fenzo cannot fit shares card by card.
 *
 * @param rank 0 for the commonest shape
 */
record Shape(int rank, long millicores, long bytes, int gpus) {
  Pod.Builder pod(String name) {
    return Pod.builder(name)
        .request(Resource.CPU, millicores)
        .request(Resource.MEMORY, bytes)
        .gpus(gpus);
  }
}
