// Reads the files that the person drops or chooses.

/** @typedef {{path: string, file: File}} Upload */

/** Empties the input, so that the same file can be chosen again. @param {HTMLInputElement} input @returns {Upload[]} */
export function chosenFiles(input) {
	const files = Array.from(input.files ?? [], (file) => ({ path: file.webkitRelativePath || file.name, file }));
	input.value = "";
	return files.filter(({ path }) => !path.split("/").includes(".git"));
}

/** A drop can be read only during its event, so call this from the event handler. @param {DataTransfer} drop */
export function droppedFiles(drop) {
	return walk(Array.from(drop.items).flatMap((item) => item.webkitGetAsEntry() ?? []));
}

/** @param {FileSystemEntry[]} entries @returns {AsyncGenerator<Upload>} */
async function* walk(entries) {
	for (const entry of entries) {
		if (entry.name !== ".git") yield* entry.isFile ? read(/** @type {FileSystemFileEntry} */ (entry)) : list(/** @type {FileSystemDirectoryEntry} */ (entry).createReader());
	}
}

/** @param {FileSystemFileEntry} entry @returns {AsyncGenerator<Upload>} */
async function* read(entry) {
	yield { path: entry.fullPath.slice(1), file: await new Promise((resolve, reject) => entry.file(resolve, reject)) };
}

/** A reader returns a folder's entries in batches. @param {FileSystemDirectoryReader} reader @returns {AsyncGenerator<Upload>} */
async function* list(reader) {
	/** @type {FileSystemEntry[]} */
	const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
	if (entries.length === 0) return;
	yield* walk(entries);
	yield* list(reader);
}

/**
 * Returns files in the form that the server reads. It stops at the first file that exceeds a limit.
 * @param {AsyncIterable<Upload> | Iterable<Upload>} files
 * @param {{max_files: number, max_size: number}} limits
 */
export async function encode(files, { max_files: maxFiles, max_size: maxSize }) {
	const encoded = [];
	let size = 0;
	for await (const { path, file } of files) {
		size += file.size;
		if (encoded.length === maxFiles || size > maxSize) throw new Error(`the skill is over the limit of ${maxFiles} files or ${Math.round(maxSize / 1e6)} MB\nLeave its bulk out.`);
		encoded.push({ path, data: await base64(file) });
	}
	return encoded;
}

/** @param {File} file @returns {Promise<string>} */
function base64(file) {
	return new Promise((resolve, reject) => {
		const reader = new FileReader();
		reader.addEventListener("load", () => resolve(String(reader.result).split(",")[1] ?? ""));
		reader.addEventListener("error", () => reject(reader.error));
		reader.readAsDataURL(new Blob([file]));
	});
}
